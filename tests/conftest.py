import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import graphrt


@pytest.fixture(scope="session")
def models():
    """Encoders saved by real TF 1.15; the record_*.py scripts beside the folder made them."""
    return Path(__file__).parent / "encoders" / "data"


@pytest.fixture(scope="session")
def mlp(models):
    with graphrt.load_encoder(models / "mlp_vae" / "frozen.pb", output="mean") as encoder:
        yield encoder


@pytest.fixture(scope="session")
def mlp_expected(models):
    return dict(np.load(models / "mlp_vae" / "expected.npz"))


@pytest.fixture(scope="session")
def sampled_mlp(models):
    with pytest.warns(UserWarning, match="sampled"):
        encoder = graphrt.load_encoder(models / "mlp_vae" / "frozen.pb", output="z")
    with encoder:
        yield encoder


@pytest.fixture
def run_python(tmp_path):
    """Run source in a new interpreter, for what cannot be undone in this one. Gives its stdout."""

    def run(source, *arguments, env=None):
        script = tmp_path / "program.py"
        script.write_text(textwrap.dedent(source))
        done = subprocess.run(
            [sys.executable, script, *arguments], capture_output=True, text=True, timeout=300, cwd=tmp_path, env=env
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
