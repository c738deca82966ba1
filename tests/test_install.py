"""The package works outside the checkout."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_all_that_a_check_needs(checker, tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    package = ROOT / "worker" / "claimwatch"
    sources = [path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert [path for path in sources if not (tmp_path / path.relative_to(package.parent)).exists()] == []

    # The working folder comes first on the path, so this runs the unpacked wheel.
    command = [sys.executable, "-m", "claimwatch", "check", "--json", ROOT / "examples" / "event.json"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(result.stdout)["status"] == "flagged"
