import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def run_script(tmp_path):
    """run_script(source, *options) runs `graphrt run OPTIONS script.py` in tmp_path, and gives the process."""

    def run(source, *options):
        (tmp_path / "script.py").write_text(textwrap.dedent(source).lstrip(), encoding="utf-8")
        return subprocess.run([sys.executable, "-m", "graphrt", "run", *options, "script.py"], cwd=tmp_path,
                              capture_output=True, encoding="utf-8", timeout=600)

    return run
