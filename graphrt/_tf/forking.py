"""Turns the hang of a Session in a forked child into an error."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from graphrt import _process
from graphrt._tf import callables
from graphrt._tf.graph_defs import eager_mode
from graphrt.errors import GraphrtError

_PATIENCE_SECONDS = 5


def require_working_threads() -> None:
    if _process.forked_with_tensorflow and not _process.own_pools_certain and not _finishes(_session_work, os.getpid()):
        raise GraphrtError(
            "This process was forked after TensorFlow had started its shared thread pool, so a Session here would "
            f"hang. Put `import graphrt` before TensorFlow's first op, or set {_process.OWN_POOLS}=1 in the "
            "environment, or start the workers with 'spawn' (AsyncVectorEnv(..., context='spawn'))."
        )


def require_own_gpu() -> None:
    if _process.forked_with_tensorflow:
        raise GraphrtError(
            "This process was forked after TensorFlow was imported, and CUDA would abort it. Start the workers with "
            "'spawn' (AsyncVectorEnv(..., context='spawn')), or use device='cpu' in them."
        )


def require_working_eager_context() -> None:
    if _process.forked_with_tensorflow and not _finishes(_eager_work, os.getpid()):
        raise GraphrtError(
            "This process was forked after its parent had run eager ops, so Keras would hang here. Load the encoder "
            "in the parent and use it in the workers, or start them with 'spawn'."
        )


def _session_work(angles: np.ndarray) -> None:
    with tf.Graph().as_default():
        wave = tf.sin(tf.compat.v1.placeholder(tf.float32, [None], "angles"))
        config = tf.compat.v1.ConfigProto(use_per_session_threads=True, device_count={"GPU": 0})
        with tf.compat.v1.Session(config=config) as session:
            callables.bind(session, ["angles:0"], [wave.name])((angles,))


def _eager_work(angles: np.ndarray) -> None:
    with eager_mode(), tf.device("/CPU:0"):
        tf.sin(angles)


@functools.cache
def _finishes(work: Callable[[np.ndarray], None], pid: int) -> bool:
    """Try work that is large enough to be split over the pool, on a thread that we can walk away from."""
    finished = threading.Event()

    def attempt() -> None:
        work(np.ones(1 << 20, np.float32))
        finished.set()

    threading.Thread(target=attempt, daemon=True).start()
    return finished.wait(_PATIENCE_SECONDS)
