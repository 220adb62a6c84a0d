"""One signature of feeds and fetches, ready to run."""

from __future__ import annotations

import time
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt._tf import direct_run, tiny_calls
from graphrt._tf.denormals import flushing
from graphrt.speedup import scheduling
from graphrt.speedup.state import state_of

_TRIALS = 6  # Of each way.
RUNS_BEFORE_CALLABLE = 100  # TensorFlow compiles the graph again for a callable, which a few hundred runs repay.
_LONG_RUN_SECONDS = 0.005  # Beyond this a hand-over to the pool costs nothing worth saving.


class PreparedRun:
    """Holds no reference to its Session, which must still close as soon as its owner drops it."""

    def __init__(
        self, session: Any, feeds: list[tf.Tensor], tensors: list[tf.Tensor], targets: list[tf.Operation]
    ) -> None:
        self._pointer = direct_run.c_session(session)
        self._feeds, self._tensors = direct_run.c_tensors(feeds), direct_run.c_tensors(tensors)
        self._targets = direct_run.c_ops(targets)
        self._is_inline = False
        ops = scheduling.ancestors([*(tensor.op for tensor in tensors), *targets])
        self._timings: tuple[list[float], list[float]] | None = None
        if scheduling.may_run_inline(session, ops):
            self._timings = [], []
        self._runs_left = RUNS_BEFORE_CALLABLE if self._timings else -1
        self._ends = feeds, tensors, targets
        self._tiny_call: tiny_calls.Call | None = None

    def run(self, session: Any, arrays: list[np.ndarray]) -> list[Any]:
        try:
            if self._tiny_call is not None and tiny_calls.are_tiny(arrays):
                return self._tiny_call(arrays)
            self._runs_left -= 1
            if not self._runs_left:
                self._bind_if_tiny(session)
            return self.run_raw(arrays)
        except tf.errors.OpError as error:
            failure = error
        direct_run.raise_as_stock(session, failure)

    def _bind_if_tiny(self, session: Any) -> None:
        feeds, tensors, targets = self._ends
        ops = scheduling.ancestors([*(tensor.op for tensor in tensors), *targets])
        if ops is not None and scheduling.is_tiny(ops) and len(session.list_devices()) == 1:
            # A Session never frees a callable's executors, so a plan that is made again takes the same one.
            names = tuple(tuple(each.name for each in part) for part in self._ends)
            bound = state_of(session).backend.tiny_calls
            self._tiny_call = bound[names] = bound.get(names) or tiny_calls.bind(session, *names)

    def run_raw(self, arrays: list[np.ndarray]) -> list[Any]:
        """An error lacks the op and the message that Session.run adds."""
        feeds = dict(zip(self._feeds, arrays, strict=False))
        if self._timings is None:
            return self._call(feeds, self._is_inline)
        return self._run_trial(feeds)

    def _call(self, feeds: dict[Any, np.ndarray], inline: bool) -> list[Any]:
        if not inline:
            return direct_run.session_run(self._pointer, None, feeds, self._tensors, self._targets, None)
        options = direct_run.inline_options()
        return flushing(direct_run.session_run, self._pointer, options, feeds, self._tensors, self._targets, None)

    def _run_trial(self, feeds: dict[Any, np.ndarray]) -> list[Any]:
        """The first real calls take turns on the pool and inline. Both use the same kernels."""
        pooled, inlined = self._timings or ([], [])
        inline = len(pooled) > len(inlined) + 1
        began = time.perf_counter()
        values = self._call(feeds, inline)
        (inlined if inline else pooled).append(time.perf_counter() - began)
        if len(inlined) >= _TRIALS or (len(pooled) >= _TRIALS and min(pooled) > _LONG_RUN_SECONDS):
            self._is_inline = min(pooled) <= _LONG_RUN_SECONDS and min(inlined) < min(pooled)
            self._timings = None
        return values
