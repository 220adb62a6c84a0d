"""Tests under inside/ need the layer on, so they run only under `pytest --legacy`, which test_inside.py starts."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

INSIDE = Path(__file__).with_name("inside")


def pytest_ignore_collect(collection_path, config):
    if INSIDE in collection_path.parents and not config.getoption("legacy", False):
        return True
    return None


def pytest_runtest_setup(item):
    if (INSIDE in item.path.parents) != item.config.getoption("legacy", False):
        pytest.skip("tests under inside/ run with --legacy, and the others without")


@pytest.fixture
def graphrt_run(tmp_path):
    """graphrt_run(source_or_path, *script_args, options=["--gym", "0.25"]) runs in tmp_path and gives the process."""

    def run(script, *args, options=(), check=True, timeout=300, env=None):
        if not isinstance(script, Path):
            source, script = script, tmp_path / "script.py"
            script.write_text(textwrap.dedent(source), encoding="utf-8")
        process = subprocess.run(
            [sys.executable, "-m", "graphrt", "run", *options, script, *args],
            cwd=tmp_path, env={**os.environ, **(env or {})}, capture_output=True, text=True, timeout=timeout,
        )
        if check:
            assert process.returncode == 0, process.stdout + process.stderr
        return process

    return run
