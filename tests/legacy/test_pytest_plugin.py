import os
import subprocess
import sys

import pytest

HAS_LAYER = "import time; time.clock()"
OWN_OPTION = "def pytest_addoption(parser):\n    parser.addoption(\n        '--legacy', action='store_true')"


def run_pytest(folder, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "TF_OVERRIDE_GLOBAL_THREADPOOL"}
    command = [sys.executable, "-m", "pytest", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(("flags", "status"), [([], 4), (["--legacy", "."], 0), (["--legacy-gym=0.25", "-n1"], 0)])
def test_the_flag_is_on_before_conftest(tmp_path, flags, status):
    (tmp_path / "conftest.py").write_text(HAS_LAYER)
    (tmp_path / "test_old.py").write_text("def test_old():\n    from collections import Iterable")
    assert run_pytest(tmp_path, *flags).returncode == status


@pytest.mark.parametrize(
    ("folder", "flags", "expected"),
    [
        (".", [], (False, False)), ("tests", ["--legacy"], (True, False)), ("deep/er", [], (False, False)),
        (".", ["--legacy-tf=1"], (False, True)),
    ],
)
def test_a_projects_own_option_is_left_to_it(tmp_path, folder, flags, expected):
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    (tmp_path / folder / "conftest.py").write_text(OWN_OPTION)
    (tmp_path / folder / "test_own.py").write_text(
        "import os, time\n"
        "def test_own(pytestconfig):\n"
        f"    assert (pytestconfig.getoption('legacy'), hasattr(time, 'clock')) == {expected}\n"
        "    assert 'TF_OVERRIDE_GLOBAL_THREADPOOL' not in os.environ"
    )
    process = run_pytest(tmp_path, *flags)
    assert process.returncode == 0, process.stdout + process.stderr


def test_help_lists_the_flag(tmp_path):
    assert "--legacy  " in run_pytest(tmp_path, "--help").stdout


def test_a_python_2_suite(tmp_path):
    (tmp_path / "conftest.py").write_text("print 'loaded'")
    (tmp_path / "test_old.py").write_text(
        "def test_old():\n    assert 7 / 2 == 3\ndef test_wrong():\n    assert 7 / 2 == 3.5"
    )
    assert "test_old.py .F" in run_pytest(tmp_path, "--legacy").stdout
