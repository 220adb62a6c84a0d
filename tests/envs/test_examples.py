import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "legacy_examples"


@pytest.mark.slow
def test_the_leaking_wrapper_and_its_graphrt_version_agree(models, tmp_path):
    (tmp_path / "both.py").write_text(
        "import runpy\n"
        + "".join(f"runpy.run_path({str(EXAMPLES / name)!r})\n" for name in ("leaking_wrapper.py", "latent_wrapper.py"))
    )
    command = [
        sys.executable,
        "-m",
        "graphrt",
        "run",
        tmp_path / "both.py",
        models / "mlp_vae/checkpoint/model.ckpt-300",
        "15",
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    rows = np.array([[float(line.split()[column]) for column in (5, 7, 8)] for line in done.stdout.splitlines()])
    leaking, fixed = rows[:15], rows[15:]
    assert (np.diff(leaking[:, 0]) > 0).all() and not np.diff(fixed[:, 0]).any()
    np.testing.assert_allclose(fixed[:, 1:], leaking[:, 1:], atol=2e-5)


def run_example(name, *arguments):
    sys.argv = [name, *map(str, arguments)]
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")


@pytest.mark.slow
def test_pixel_examples(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(sys, "argv", [])
    run_example("atari_pipeline.py", 10)
    assert "Box(-1.0, 1.0, (84, 84, 4), float32)" in capsys.readouterr().out
    run_example("augment_scans.py", tmp_path / "sheet.png")
    assert float(capsys.readouterr().out.split()[-1]) > 0.8 and (tmp_path / "sheet.png").exists()
    run_example("evolve_controller.py")
    idle, trained = map(float, re.findall(r"-\d+\.\d+", capsys.readouterr().out))
    assert trained > idle / 2


@pytest.mark.slow
def test_ray_example(tmp_path):
    # Without this file Ray asks the clouds' metadata addresses where it is, even with usage reporting off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    environment = {
        **os.environ,
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ADDRESS": "local",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }  # The last keeps Ray on the loopback address.
    done = subprocess.run(
        [sys.executable, EXAMPLES / "ray_rollouts.py"], capture_output=True, text=True, timeout=500, env=environment
    )
    assert done.returncode == 0, done.stderr
    rows = re.findall(r"^(version \d|data set): (\d+) observations, largest error (\S+)", done.stdout, re.MULTILINE)
    assert [row[0] for row in rows] == ["version 0", "version 1", "version 1", "data set"]
    assert len({row[1] for row in rows}) == 1 and all(float(row[2]) < 1e-5 for row in rows)
