"""The quickest way to run very little arithmetic: a callable, with every kernel on the caller's thread.

Kernels such as Adam's hand even a 64 x 64 matrix to the pool, and the hand-over costs more than the work.
"""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions
from tensorflow.python.client import pywrap_tf_session

from graphrt._tf import denormals
from graphrt._tf.listener import Function

MOST_ROWS = 128
MOST_ELEMENTS = 64 * MOST_ROWS  # A product of 128 x 128 x 100 already gets other last bits on several threads.
_NO_LIMIT = 1_000_000  # TensorFlow's default.

Call = Callable[[Sequence[np.ndarray]], list[object]]


@functools.cache
def _limit_threads() -> Callable[[int], object]:
    """For the kernels that the calling thread runs. Where that cannot be set, they only take longer."""
    try:
        library = ctypes.PyDLL(str(Path(pywrap_tf_session.__file__).parents[2] / "libtensorflow_framework.so.2"))
        return library._ZN10tensorflow26SetPerThreadMaxParallelismEi
    except (OSError, AttributeError):
        return int


def are_tiny(arrays: Sequence[object]) -> bool:
    for array in arrays:
        if not isinstance(array, np.ndarray):
            return False
        if array.size > MOST_ROWS and (array.size > MOST_ELEMENTS or len(array) > MOST_ROWS):
            return False
    return True


def run_inline(function: Function, prepared: object, *arrays: object, **options: object) -> object:
    """For a callable that was made to run inline, on tiny layers."""
    limit = _limit_threads()
    try:
        limit(1 if are_tiny(arrays) else _NO_LIMIT)
        return denormals.flushing(function, prepared, *arrays, **options)
    finally:
        limit(_NO_LIMIT)


def bind(session: tf.Session, feeds: Sequence[str], fetches: Sequence[str], targets: Sequence[str]) -> Call:
    """For ops that the Session has. It lasts as long as the Session, and does not keep that alive."""
    options = CallableOptions(feed=feeds, fetch=fetches, target=targets)
    options.run_options.inter_op_thread_pool = -1
    buffer, pointer = pywrap_tf_session.TF_NewBufferFromString(options.SerializeToString()), session._session
    try:
        handle = pywrap_tf_session.TF_SessionMakeCallable(pointer, buffer)
    finally:
        pywrap_tf_session.TF_DeleteBuffer(buffer)
    run, limit, switch = pywrap_tf_session.TF_SessionRunCallable, _limit_threads(), denormals.switch()
    assert switch is not None
    flush, restore = switch

    def call(arrays: Sequence[np.ndarray]) -> list[object]:
        try:
            flush()
            limit(1)
            values = run(pointer, handle, arrays, None)
        finally:
            limit(_NO_LIMIT)
            restore()
        # A callable's result may share memory with a feed, a constant or a variable.
        return [value.copy() if type(value) is np.ndarray else value for value in values]

    return call
