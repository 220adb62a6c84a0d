"""What the real scipy.misc.imresize gives. It installs SciPy 1.2.1 and Pillow 6.2.1 into a temporary folder."""

import os
import subprocess
import sys
import tempfile

import numpy as np

PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "imresize.npy")
CASES = [
    (dtype, shape, size, kernel)
    for dtype in ("uint8", "float32", "float64")
    for shape, size in (((33, 27, 3), (16, 16)), ((9, 30), (14, 11)))
    for kernel in ("bilinear", "nearest", "bicubic", "lanczos")
]


def picture(dtype, shape):
    return (np.random.RandomState(0).rand(*shape) * (255 if dtype == "uint8" else 3)).astype(dtype)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_call(
            [
                sys.executable,
                "-m",
                "pip",
                "install",
                "-q",
                "--no-deps",
                "--target",
                folder,
                "scipy==1.2.1",
                "pillow==6.2.1",
            ]
        )
        sys.path.insert(0, folder)
        from scipy.misc import imresize

        os.makedirs(os.path.dirname(PATH), exist_ok=True)
        np.save(
            PATH,
            np.concatenate(
                [imresize(picture(dtype, shape), size, kernel).ravel() for dtype, shape, size, kernel in CASES]
            ),
        )
