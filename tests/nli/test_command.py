import os
import subprocess
import sys

import pytest

from claimwatch.nli import load_model
from tests.support.commands import claimwatch


def test_a_build_is_listed_and_its_copy_loads(tiny_settings, tmp_path):
    where = "--cache-dir", tiny_settings.cache_dir
    what = "--model", tiny_settings.model, "--base-weights", tiny_settings.base_weights, "--device", "cpu"
    built = claimwatch("model", "build", *where, *what, "--output", tmp_path / "copy", "--no-parser")
    assert built.status == 0, built.err
    assert load_model(tiny_settings, str(tmp_path / "copy")).name in built.out
    listing = claimwatch("model", "list", *where).out
    assert all(text in listing for text in ("xsmall", "ours-int8", "agrees with fp32"))


@pytest.mark.parametrize(("name", "cure"), [("smal", "one of"), ("small", "local folder")])
def test_a_missing_model_is_one_line_with_its_cure(tmp_path, name, cure):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = [sys.executable, "-m", "claimwatch", "model", "build", "--model", name, "--cache-dir", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | offline)
    assert (result.returncode, len(result.stderr.splitlines())) == (4, 1)
    assert cure in result.stderr
