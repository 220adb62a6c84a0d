"""How conftest.py runs the tests under inside/, tried on a copy of it with tests of known outcome."""

import shutil
import subprocess
import sys
from pathlib import Path

CASES = """
import os, time, pytest

@pytest.fixture(scope="module")
def calls():
    return []

@pytest.mark.parametrize("number", [1, 2])
def test_shares_a_fixture_under_the_layer(calls, number):
    calls.append(time.clock())
    assert len(calls) == number

def test_wrong():
    print("a clue")
    assert 1 + 1 == 3

def test_skipped():
    pytest.skip("not today")

def test_crash():
    os._exit(7)

def test_after_the_crash():
    assert time.clock() >= 0
"""


def test_each_case_has_its_own_outcome_and_runs_alone(tmp_path):
    for name in ("conftest.py", "inside_worker.py"):
        shutil.copy(Path(__file__).with_name(name), tmp_path)
    (tmp_path / "inside").mkdir()
    (tmp_path / "inside" / "test_cases.py").write_text(CASES)

    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "-rfs", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300).stdout

    report = run()
    assert "2 failed, 3 passed, 1 skipped" in report
    for expected in ("FAILED inside/test_cases.py::test_wrong", "(1 + 1) == 3", "a clue", "not today", "status 7"):
        assert expected in report
    assert "1 failed in" in run("inside/test_cases.py::test_wrong")
