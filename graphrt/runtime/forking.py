"""Turns the hang of a Session in a forked child into an error."""

from __future__ import annotations

import functools
import os
import threading

import numpy as np
import tensorflow as tf

from graphrt import _process
from graphrt._tf import callables
from graphrt.errors import GraphrtError

_PATIENCE_SECONDS = 5


def require_working_threads() -> None:
    if _process.forked_with_tensorflow and not _process.own_pools_certain and not _threads_work(os.getpid()):
        raise GraphrtError(
            "This process was forked after TensorFlow had started its shared thread pool, so a Session here would "
            f"hang. Put `import graphrt` before TensorFlow's first op, or set {_process.OWN_POOLS}=1 in the "
            "environment, or start the workers with 'spawn' (AsyncVectorEnv(..., context='spawn'))."
        )


@functools.cache
def _threads_work(pid: int) -> bool:
    """Try work that is large enough to be split over the pool, on a thread that we can walk away from."""
    finished = threading.Event()

    def split_work() -> None:
        with tf.Graph().as_default():
            wave = tf.sin(tf.compat.v1.placeholder(tf.float32, [None], "angles"))
            config = tf.compat.v1.ConfigProto(use_per_session_threads=True, device_count={"GPU": 0})
            with tf.compat.v1.Session(config=config) as session:
                callables.bind(session, ["angles:0"], [wave.name])((np.ones(1 << 20, np.float32),))
        finished.set()

    threading.Thread(target=split_work, daemon=True).start()
    return finished.wait(_PATIENCE_SECONDS)
