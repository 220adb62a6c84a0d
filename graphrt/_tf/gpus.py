"""Keeps work that needs no GPU from opening any."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import cloudpickle
import tensorflow as tf

from graphrt.errors import GraphrtError

Result = TypeVar("Result")

_CHILD = "import sys; sys.path[:] = sys.argv[2:]; from graphrt._tf.gpus import _serve; _serve(sys.argv[1])"


def away_from_gpus(function: Callable[..., Result], *arguments: object) -> Result:
    """Eager ops and the converters take memory on every GPU for good, so with a GPU in sight they get a process."""
    if not tf.config.list_physical_devices("GPU"):
        return function(*arguments)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "call").write_bytes(cloudpickle.dumps((function, arguments)))
        environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "-1", "TF_CPP_MIN_LOG_LEVEL": "3"}
        done = subprocess.run([sys.executable, "-c", _CHILD, folder, *sys.path], env=environment, capture_output=True)
        if done.returncode:
            raise GraphrtError(
                f"A helper process without GPUs failed:\n{done.stderr.decode(errors='replace')[-2000:]}\n"
                "To do without it, set CUDA_VISIBLE_DEVICES=-1, load the encoder, and save() it."
            )
        result = pickle.loads(Path(folder, "result").read_bytes())
    if isinstance(result, GraphrtError):
        raise result
    return result


def _serve(folder: str) -> None:
    warnings.simplefilter("ignore")
    function, arguments = pickle.loads(Path(folder, "call").read_bytes())
    try:
        result = function(*arguments)
    except GraphrtError as error:
        result = error
    Path(folder, "result").write_bytes(pickle.dumps(result))
