"""Each snippet in cases/ must print what Python 2.7 printed, with NumPy 1.16 and TensorFlow 1.15."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "answers.json").read_bytes())


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python2")
    shutil.copytree(HERE / "cases", folder / "cases")
    recorder = shutil.copy(HERE / "record_py2_answers.py", folder)
    done = subprocess.run(
        [sys.executable, "-m", "graphrt", "run", "--python", "2", recorder], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "answers.json").read_bytes()), done.stderr


@pytest.mark.parametrize("case", EXPECTED)
def test_prints_what_python_2_printed(run, case):
    answers, errors = run
    assert answers[case] == EXPECTED[case], errors
