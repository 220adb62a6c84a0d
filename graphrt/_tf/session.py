"""The one long-lived Session behind a Runtime or an Encoder."""

from __future__ import annotations

import copy
import os
import re
import weakref

import tensorflow as tf

from graphrt import _process
from graphrt._tf import callables, forking, support
from graphrt.errors import ClosedError, GraphrtError, InputError, ModelError

_open_sessions: weakref.WeakSet[PrivateSession] = weakref.WeakSet()


class PrivateSession(tf.compat.v1.Session):
    """A Session that shares no thread pool with the user's Sessions and takes a GPU only on request."""

    def __init__(
        self, graph: tf.Graph, device: str, threads: int | None, config: tf.compat.v1.ConfigProto | None = None
    ) -> None:
        self.ended: str | None = None
        self._session = None  # For __del__, should the checks below fail.
        support.require_fitting_numpy()
        forking.require_working_threads()
        if device != "cpu":
            forking.require_own_gpu()
        super().__init__(graph=graph, config=_configure(config, device, threads))
        _open_sessions.add(self)
        count = 0 if device == "cpu" else sum(found.device_type == "GPU" for found in self.list_devices())
        if device != "cpu" and int(device.partition(":")[2] or 0) >= count:
            self.close()
            seen = f"{count} GPU(s), numbered from 0" if count else "no GPU"
            raise InputError(
                f"device={device!r} was asked for, but TensorFlow sees {seen}. Use another, or device='cpu'."
            )

    def close(self) -> None:
        self.ended = self.ended or "after close(). Make a new one, or move the call inside the `with` block."
        super().close()

    def explain(self, error: Exception, action: str) -> GraphrtError:
        """The error to raise for a failed run. A run that close() interrupted is not the model's fault."""
        if isinstance(error, GraphrtError):
            return error
        if self.ended:
            return ClosedError(f"Cannot {action} {self.ended}")
        kind = InputError if isinstance(error, tf.errors.InvalidArgumentError) else ModelError
        return kind(f"TensorFlow could not {action}: {summary(error)}")


def summary(error: BaseException) -> str:
    """The part of an error's text that says what went wrong."""
    if isinstance(error, UnicodeDecodeError) and b"{{node " in error.object:
        # TensorFlow could not decode its own message, which quotes a damaged name.
        error = ValueError(error.object.decode(errors="backslashreplace"))
    text = str(getattr(error, "message", "") or error) or type(error).__name__
    return re.split(r"\n*(?:=== Source Location Trace|Original stack trace)", text)[0].strip()[:2000]


def _configure(base: tf.compat.v1.ConfigProto | None, device: str, threads: int | None) -> tf.compat.v1.ConfigProto:
    config = copy.copy(base) if base else tf.compat.v1.ConfigProto()
    # Without pools of its own, this could become the size of the pool that the user's Sessions share.
    if threads and _process.own_pools_certain:
        config.intra_op_parallelism_threads = threads
    # The first Session to use the shared inter-op pool would fix its size for the whole process.
    config.use_per_session_threads = True
    config.allow_soft_placement = True
    if device == "cpu":
        config.inter_op_parallelism_threads = 1
        config.device_count["GPU"] = 0
    else:
        config.gpu_options.allow_growth = True
    return config


def device_name(device: str) -> str | None:
    """What to pass to tf.device. On the CPU no pin is needed."""
    return None if device == "cpu" else f"/device:GPU:{device.partition(':')[2] or 0}"


def _abandon_inherited_sessions() -> None:
    for session in list(_open_sessions):
        session.ended = session.ended or "in a forked child, where the parent's Session is dead. Build it in the child."
        callables.abandon(session)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_inherited_sessions)
