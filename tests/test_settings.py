import subprocess
import sys
from collections import Counter
from inspect import get_annotations

import pytest

from claimwatch.core.errors import UsageError
from claimwatch.settings.base import all_groups
from claimwatch.settings.checker import CheckerSettings
from claimwatch.settings.policy import PolicySettings, policy_for
from claimwatch.settings.training import TrainingSettings


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    config = tmp_path / "claimwatch.toml"
    config.write_text('threads = 3\npair-cache = 3\nsecond_looks = 3\nbrokers = "of.another.group:9092"')
    monkeypatch.setenv("CLAIMWATCH_THREADS", "2")
    monkeypatch.setenv("CLAIMWATCH_PAIR_CACHE", "2")
    settings = CheckerSettings.load(config, threads=1)
    assert (settings.threads, settings.pair_cache, settings.second_looks) == (1, 2, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("thraeds = 2", "did you mean 'threads'"),
        ("threads = ", "not valid TOML"),
        ("threads = 0", "--threads"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        CheckerSettings.load(tmp_path / "bad.toml")


def test_each_setting_is_defined_once_and_described():
    # A group may give a setting that it inherits another default.
    homes = Counter(
        name
        for group in all_groups()
        for name in get_annotations(group)
        if name in group.model_fields and not any(name in base.model_fields for base in group.__bases__)
    )
    assert [name for name, count in homes.items() if count > 1] == []
    assert [
        n for group in all_groups() for n, field in group.model_fields.items() if not field.description
    ] == []


def test_a_bad_flag_is_one_line_and_status_2():
    command = [sys.executable, "-m", "claimwatch", "worker", "--http-port", "high"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    [line] = result.stderr.splitlines()
    assert result.returncode == 2
    assert "--http-port (CLAIMWATCH_HTTP_PORT)" in line


def test_the_fast_profile_sets_only_what_the_user_did_not():
    fast = CheckerSettings.load(profile="fast", second_looks=2)
    assert (fast.model, fast.second_looks) == ("fast-verifier", 2)
    assert CheckerSettings.load(profile="fast", model="ours.safetensors").model == "ours.safetensors"
    assert CheckerSettings.load(profile="fast", model="verifier").model == "fast-verifier"
    assert CheckerSettings.load(profile="fast", base_weights="weights").model == "verifier"
    assert TrainingSettings.load(profile="fast").initial_model == "fast-verifier"


@pytest.mark.parametrize(("label", "message"), [("Bank", "a"), (" BANK", "a"), ("Shop", "c"), ("shop", "b")])
def test_a_bots_policy_is_found_in_any_case_and_an_exact_match_wins(label, message):
    bots = {
        name: {"fallback_message": text} for name, text in {"bank": "a", "shop": "b", "Shop": "c"}.items()
    }
    assert policy_for(PolicySettings(bots=bots), {"bot": label}).fallback_message == message
