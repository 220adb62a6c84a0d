import re
from pathlib import Path

import pytest
import tensorflow  # noqa: F401  (pytester forgets the modules that a run imports, and these cannot load twice)

import graphrt.guard.scope

pytest_plugins = ["pytester"]

PAGE = (Path(__file__).parents[2] / "docs/test-mode.md").read_text(encoding="utf-8")
PYTEST_SAMPLE, PYTHON_SAMPLE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_pytest_sample_passes(pytester):
    pytester.inline_run(pytester.makepyfile(PYTEST_SAMPLE)).assertoutcome(passed=2)


def test_the_python_sample_warns(tmp_path):
    (tmp_path / "sample.py").write_text(PYTHON_SAMPLE)
    with pytest.warns(graphrt.GraphGrowthWarning):
        exec(compile(PYTHON_SAMPLE, str(tmp_path / "sample.py"), "exec"), {})
