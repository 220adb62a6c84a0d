"""Finds the lines that keep building ops between runs, and has their ops deferred."""

from __future__ import annotations

import sys
import threading
import warnings
from typing import TYPE_CHECKING, Any

import tensorflow.compat.v1 as tf

from graphrt._frames import SourceLine, is_library_frame
from graphrt._patching.patches import Patch
from graphrt._tf.listener import Function, this_thread
from graphrt.speedup.healing.report import Report
from graphrt.speedup.state import STATE, GraphState

if TYPE_CHECKING:
    from graphrt.speedup.healing.healer import Healer

STEPS_BEFORE_HEALING = 3  # Set-up often builds something between two runs, but rarely this often from one line.


class LoopFinder:
    def __init__(self) -> None:
        self.report = Report()
        self.patches: list[Patch] = []
        self._lock = threading.Lock()
        self._is_able = True
        self._is_library: dict[str, bool] = {}

    def wrap_create_op(self, stock: Function) -> Function:
        def create(graph: tf.Graph, *args: Any, **kwargs: Any) -> object:
            if hasattr(graph, STATE) and (loop := self._loop_on(graph)):
                return loop[0].create_op(loop[1], *args, **kwargs) or stock(graph, *args, **kwargs)
            return stock(graph, *args, **kwargs)

        return create

    def wrap_import(self, stock: Function) -> Function:
        def import_graph_def(*args: object, **kwargs: object) -> object:
            graph = tf.get_default_graph()
            if tf.executing_eagerly() or not hasattr(graph, STATE):
                return stock(*args, **kwargs)
            loop, healer = self._loop_on(graph), getattr(graph, STATE).healer
            if healer is None:
                return stock(*args, **kwargs)
            return healer.import_graph_def(stock, loop and loop[1], *args, **kwargs)

        return import_graph_def

    def _loop_on(self, graph: tf.Graph) -> tuple[Healer, SourceLine] | None:
        shared: GraphState = getattr(graph, STATE)
        if not shared.runs or this_thread.housekeeping or not self._is_able:
            return None
        line = self._users_line()
        last_run, steps = shared.builders.get(line, (0, 0))
        if last_run != shared.runs:
            steps += 1
            shared.builders[line] = shared.runs, steps
        if steps <= STEPS_BEFORE_HEALING:
            return None
        healer = shared.healer or self._start_healing(graph, shared)
        return (healer, line) if healer else None

    def _users_line(self) -> SourceLine:
        """As _frames.user_line, but quicker: a clean script pays for this with each op that it builds late."""
        frame, is_library = sys._getframe(3), self._is_library
        while frame.f_back is not None:
            file = frame.f_code.co_filename
            if file not in is_library:
                is_library[file] = is_library_frame(frame) and not file.startswith("<string")
            if not is_library[file]:
                break
            frame = frame.f_back
        return SourceLine(frame.f_code.co_filename, frame.f_lineno)

    def _start_healing(self, graph: tf.Graph, shared: GraphState) -> Healer | None:
        with self._lock:
            try:
                # Imported here, so that a script without a leak doesn't wait for them.
                from graphrt._tf.deferred import disguise
                from graphrt.speedup.healing.healer import Healer

                if not self.patches:
                    self.patches = disguise.install()
            except (AttributeError, ImportError) as error:
                self._is_able = False
                warnings.warn(f"graphrt cannot heal loops on this version of TensorFlow ({error!r}).", stacklevel=2)
                return None
            shared.healer = shared.healer or Healer(graph, shared, self.report)
            return shared.healer
