import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import graphrt
from graphrt.cli import main


@pytest.mark.parametrize(
    "path",
    [
        "mlp_vae/checkpoint",
        "mlp_vae/frozen.pb",
        "mlp_vae/saved_model",
        "conv_slim/checkpoint",
        "keras_vae/encoder.h5",
        "awkward/keep_prob",
        "awkward/keras_nested_vae",
    ],
)
def test_the_printed_call_works_when_pasted(models, tmp_path, path):
    name, _, inner = path.removeprefix("awkward/").partition("/")
    folder = shutil.copytree(models / path.removesuffix(f"/{inner}"), tmp_path / f'it\'s "{name}" é')
    result = CliRunner().invoke(main, ["inspect", str(folder / inner)])
    assert result.exit_code == 0 and "Inputs:" in result.output, result.output
    namespace = {"graphrt": graphrt}
    exec(result.output.splitlines()[-1], namespace)
    expected = np.load(folder / "expected.npz")
    latents = expected["mean" if "mean" in expected else "latents"]
    np.testing.assert_allclose(namespace["encoder"].batch(expected["inputs"]), latents, atol=1e-5)


def test_a_bad_file_gives_a_message_not_a_traceback(tmp_path):
    (tmp_path / "m.pb").touch()
    result = CliRunner().invoke(main, ["inspect", str(tmp_path / "m.pb")])
    assert result.exit_code == 1 and "empty file" in result.output


def test_help_does_not_import_tensorflow():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "graphrt", "--help"], capture_output=True, text=True
    )
    assert "demo" in done.stdout and "click" in done.stderr and not re.search(r"\| +(tensorflow|gym)\b", done.stderr)


def test_demo(tmp_path):
    command = [sys.executable, "-m", "graphrt", "demo", "--steps", "20"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    first, last = map(float, re.search(r"error from ([\d.]+) to (\d+\.\d+)", done.stdout).groups())
    assert last < first / 10
    assert float(re.search(r"observations: (\S+)", done.stdout)[1]) < 1e-5
    ops = {
        row[1].strip(): (row[4].strip(), row[5].strip())
        for row in (line.split("│") for line in done.stdout.splitlines())
        if len(row) == 7
    }
    assert [name for name, (start, end) in ops.items() if start != end] == ["leaking loop"] and len(ops) == 3
    assert (tmp_path / "graphrt-demo.png").read_bytes().startswith(b"\x89PNG")
