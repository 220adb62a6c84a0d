"""Runs record_answers.py under `graphrt run` and compares with what it wrote on the real releases."""

import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RECORDED = {path.stem: json.loads(path.read_text()) for path in sorted(HERE.glob("data/gym-*.json"))}


@functools.cache
def answers(release):
    convention = "0.25" if release == "gym-0.25" else "0.15"
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, f"{release}.json")
        command = [sys.executable, "-m", "graphrt", "run", "--gym", convention, HERE / "record_answers.py", output]
        process = subprocess.run(command, capture_output=True, text=True, timeout=300)
        return json.loads(output.read_text()) if process.returncode == 0 else process.stderr


def leaves(value, path=""):
    if not isinstance(value, (dict, list)) or not value:
        return {path: str(value) if isinstance(value, (dict, list)) else value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {where: leaf for key, part in parts for where, leaf in leaves(part, f"{path}/{key}").items()}


@pytest.mark.parametrize(("release", "probe"), [(name, probe) for name in RECORDED for probe in RECORDED[name]])
def test_same_answer_as_the_real_release(release, probe):
    found = answers(release)
    if isinstance(found, str):
        pytest.fail(found[-2000:], pytrace=False)
    tolerance = 1e-3 if probe.startswith("picture") else 1e-9  # A few pixels on the edges of lines differ.
    expected = {
        where: pytest.approx(leaf, rel=tolerance, abs=1e-12) if isinstance(leaf, float) else leaf
        for where, leaf in leaves(RECORDED[release][probe]).items()
    }
    assert leaves(found[probe]) == expected
