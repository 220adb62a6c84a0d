"""Tells whether a run's seeds are sure to be 1.15's, and if not, from which line.

An op is accounted for if every library function that helped to build it is in measured.txt, the list of those whose
counts were compared with TensorFlow 1.15's.
"""

from __future__ import annotations

import atexit
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from tensorflow.python.framework import ops, versions

from graphrt._frames import SourceLine, is_library_frame, user_line
from graphrt.legacy.seeds import ledger
from graphrt.legacy.seeds.ledger import Function

MEASURED = Path(__file__).with_name("measured.txt")
_MEASURED_ON = (2, 16), (2, 22)
# The rules wait for a seed, which programs often set just after these.
_SAME_WITHOUT_A_SEED = frozenset({
    "tensorflow.python.ops.array_ops placeholder", "tensorflow.python.ops.array_ops placeholder_with_default",
    "tensorflow.python.framework.constant_op constant_v1",
    "tensorflow.python.training.training_util create_global_step",
})

# Generated functions build one op each, and the others only pass calls on.
_NEUTRAL = (
    "tensorflow.python.ops.gen_", "tensorflow.python.util.", "tensorflow.python.autograph.", "contextlib", "functools",
    "tf_keras.src.utils.traceback_utils", "graphrt.guard.", "graphrt.speedup.", "graphrt.legacy.seeds.",
    "graphrt.legacy.tf1.signatures",
)


class Doubt(NamedTuple):
    line: SourceLine
    reason: str


def builders(frame: FrameType | None) -> Iterator[str]:
    """The library functions between `frame` and the program's own code, innermost first."""
    while frame is not None and is_library_frame(frame):
        module, function = frame.f_globals["__name__"], frame.f_code.co_name
        if not module.startswith(_NEUTRAL) and not function.startswith("<"):
            yield f"{module} {function}"
        frame = frame.f_back


class Audit:
    def __init__(self) -> None:
        rows = (row.split() for row in MEASURED.read_text(encoding="utf-8").splitlines())
        self._measured = {f"{module} {function}" for module, *functions in rows for function in functions}
        self._doubts: weakref.WeakKeyDictionary[Any, Doubt] = weakref.WeakKeyDictionary()
        self._seeds = 0
        self._affected = 0
        self._first: tuple[Doubt, SourceLine] | None = None

    def watch(self, create_op: Function) -> Function:
        def create(graph: Any, *args: Any, **kwargs: Any) -> Any:
            if graph not in self._doubts and (reason := self._reason_to_doubt(graph, list(builders(sys._getframe())))):
                self._doubts[graph] = Doubt(user_line(), reason)
            return create_op(graph, *args, **kwargs)

        return create

    def _reason_to_doubt(self, graph: Any, functions: list[str]) -> str | None:
        if not _MEASURED_ON[0] <= ledger.RELEASE <= _MEASURED_ON[1]:
            return f"the counts have not been measured on TensorFlow {versions.VERSION}"
        unknown = [function for function in functions if function not in self._measured]
        if unknown:
            return f"{unknown[-1].replace(' ', '.')} has not been measured against TensorFlow 1.15"
        if graph.seed is None and not _SAME_WITHOUT_A_SEED.intersection(functions):
            return "it was built before the graph had a seed"
        return None

    def note_seed(self, graph: Any) -> None:
        self._seeds += 1
        own = self._reason_to_doubt(graph, list(builders(sys._getframe())))
        if doubt := self._doubts.get(graph) or (own and Doubt(user_line(), own)):
            self._affected += 1
            self._first = self._first or (doubt, user_line())

    def report(self) -> str:
        if not self._seeds:
            return "graphrt: no op took its seed from tf.set_random_seed, so there was nothing to check."
        if self._first is None:
            return f"graphrt: all {self._seeds} seeds that came from tf.set_random_seed are covered."
        doubt, affected = self._first
        return (
            f"graphrt: {self._affected} of {self._seeds} seeds may differ from TensorFlow 1.15's.\n"
            f"  The run left what is covered at {doubt.line}: {doubt.line.text}\n"
            f"  Why: {doubt.reason}.\n"
            f"  The first seed in doubt is at {affected}: {affected.text}\n"
            "  An op that is given its own seed= does not depend on what was built before it."
        )


def start() -> Audit:
    """What `graphrt run --check-seeds` calls."""
    audit = Audit()
    for name in ("_create_op_internal", "_create_op_from_tf_operation"):
        ledger.wrap_attribute(ops.Graph, name, audit.watch)
    ledger.on_derived_seed.append(audit.note_seed)
    atexit.register(lambda: print(audit.report(), file=sys.stderr))
    return audit
