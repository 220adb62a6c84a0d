"""Runs fixed feeds and fetches without the Python overhead of Session.run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf import config_pb2

RawCall = Callable[[tuple[Any, ...]], list[Any]]


def bind(
    session: tf.compat.v1.Session, feeds: Sequence[str], fetches: Sequence[str], targets: Sequence[str] = ()
) -> RawCall:
    """A function from a tuple of arrays to the list of fetched arrays, run on the caller's thread.

    It neither casts nor checks its arguments, and a result may share memory with an argument, a constant or
    a variable. If the private call has moved, Session.run does the same job more slowly.
    """
    try:
        return _bind_private(session, feeds, fetches, targets)
    except (AttributeError, ImportError):
        return lambda values: session.run([list(fetches), list(targets)], dict(zip(feeds, values, strict=True)))[0]


def _bind_private(
    session: tf.compat.v1.Session, feeds: Sequence[str], fetches: Sequence[str], targets: Sequence[str]
) -> RawCall:
    from tensorflow.python.client import pywrap_tf_session
    from tensorflow.python.client.pywrap_tf_session import TF_SessionRunCallable  # noqa: F401  (or fall back)

    options = config_pb2.CallableOptions(feed=feeds, fetch=fetches, target=targets)
    options.run_options.inter_op_thread_pool = -1
    owner = session._make_callable_from_options(options)
    pointer, handle = session._session, owner._handle

    # The default argument keeps the callable and its Session alive for as long as a call can be under way.
    def call(values: tuple[Any, ...], _owner: object = owner) -> list[Any]:
        # Looked up each time, so that a guard that starts later sees the run.
        return pywrap_tf_session.TF_SessionRunCallable(pointer, handle, values, None)

    return call


def abandon(session: tf.compat.v1.Session) -> None:
    """Make close() and garbage collection skip a Session inherited by fork: either would wait for lost threads."""
    session._closed = True
    session._session = None


def without_hooks(session: Any) -> Any:
    """The plain Session inside a MonitoredSession, whose run() would also run its hooks."""
    return session._tf_sess() if hasattr(session, "_tf_sess") else session


def uses_onednn() -> bool:
    try:
        from tensorflow.python.util._pywrap_util_port import IsMklEnabled
    except ImportError:
        return False
    return bool(IsMklEnabled())
