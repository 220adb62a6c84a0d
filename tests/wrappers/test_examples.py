import subprocess
import sys
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[2] / "legacy_examples"


def test_the_leaking_wrapper_and_its_graphrt_version_agree(models, tmp_path):
    (tmp_path / "both.py").write_text(
        "import runpy\n" + "".join(f"runpy.run_path({str(EXAMPLES / name)!r})\n"
                                   for name in ("leaking_wrapper.py", "latent_wrapper.py")))
    command = [sys.executable, "-m", "graphrt", "run", tmp_path / "both.py", models / "mlp_vae/checkpoint/model.ckpt-300", "15"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    rows = np.array([[float(line.split()[column]) for column in (5, 7, 8)] for line in done.stdout.splitlines()])
    leaking, fixed = rows[:15], rows[15:]
    assert (np.diff(leaking[:, 0]) > 0).all() and not np.diff(fixed[:, 0]).any()
    np.testing.assert_allclose(fixed[:, 1:], leaking[:, 1:], atol=2e-5)
