"""Says, by itself and once, when a seed may not be 1.15's, and from which line.

An op is accounted for if each module of today's TensorFlow that helped to build it is in measured.txt, the list of
those whose counts were compared with TensorFlow 1.15's. After a module stand its functions that were found to differ.
The period's own code needs no measuring.
"""

from __future__ import annotations

import atexit
import functools
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, NamedTuple

from tensorflow.python.framework import versions

from graphrt._frames import SourceLine, user_line
from graphrt._tf import events
from graphrt.legacy.tf1.builders import ledger, modules, pieces, routing

if TYPE_CHECKING:
    from tensorflow import Graph, Operation

MEASURED = Path(__file__).with_name("measured.txt")
_MEASURED_ON = (2, 16), (2, 22)
_TODAYS = ("tensorflow.", "tf_keras.", "tensorflow_estimator.", "tf_slim.")
_OLD_BUILDERS = {
    *(f"{modules.OPS}.{name}" for name in modules.OLD),
    *(f"tensorflow.python.{old}" for old, _ in pieces.TAKEN.values()),
}
# Generated functions build one op each, and the others only pass calls on.
_NEUTRAL = (
    *(f"tensorflow.python.{name}" for name in ("ops.gen_", "ops.weak_tensor", "util.", "autograph.", "framework.")),
    "tensorflow.python.trackable.", "tensorflow.python.profiler.trace", "tf_keras.src.utils.traceback_utils",
)


class Doubt(NamedTuple):
    line: SourceLine
    reason: str


class _Kinds(dict[str, str | None]):
    """By file: the name of a module that needs measuring, "" for one that does not, and None for the program's."""

    def of(self, frame: FrameType) -> str | None:
        file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        if routing.verdict(frame) is not None:
            # Today's classes call 1.15's functions, so the search goes on past those.
            self[file] = "" if module in _OLD_BUILDERS else None
        else:
            is_today = module.startswith(_TODAYS) and not module.startswith(_NEUTRAL) and file != routing.__file__
            self[file] = module if is_today else ""
        return self[file]


_kinds = _Kinds()


def builders(frame: FrameType | None) -> Iterator[tuple[str, str]]:
    """Today's modules and functions between `frame` and the program's own code, innermost first."""
    while frame is not None:
        file = frame.f_code.co_filename
        module = _kinds[file] if file in _kinds else _kinds.of(frame)
        if module is None:
            return
        if module:
            yield module, frame.f_code.co_name
        frame = frame.f_back


class Audit(events.Listener):
    def __init__(self) -> None:
        rows = map(str.split, MEASURED.read_text(encoding="utf-8").splitlines())
        self._differing = {module: frozenset(functions) for module, *functions in rows}
        self._doubts: weakref.WeakKeyDictionary[Graph, Doubt] = weakref.WeakKeyDictionary()
        self._seeds = self._affected = 0

    def after_op(self, op: Operation, imported: bool = False) -> None:
        if not imported and self._unmatched():
            self._doubt(op.graph)

    after_function_op = after_op  # type: ignore[assignment]

    def _unmatched(self) -> list[str]:
        return [
            f"{module}.{function}" for module, function in builders(sys._getframe(1))
            if module not in self._differing or function in self._differing[module]
        ]

    def _doubt(self, graph: Graph) -> None:
        unknown = self._unmatched()
        if not _MEASURED_ON[0] <= ledger.RELEASE <= _MEASURED_ON[1]:
            unknown.append(f"TensorFlow {versions.VERSION}")
        if unknown and graph not in self._doubts and routing.for_old_code():
            self._doubts[graph] = Doubt(user_line(), f"{unknown[-1]} has not been matched with TensorFlow 1.15")

    def derive_seed(self, graph: Graph) -> None:
        self._seeds += 1
        self._doubt(graph)
        if (doubt := self._doubts.get(graph)) is None:
            return
        self._affected += 1
        if self._affected == 1:
            affected = user_line()
            print(
                "graphrt: from here on, seeds may differ from TensorFlow 1.15's.\n"
                f"  The run left what is covered at {doubt.line}: {doubt.line.text}\n"
                f"  Why: {doubt.reason}.\n"
                f"  The first seed in doubt is at {affected}: {affected.text}\n"
                "  An op with its own seed= is not affected. `graphrt verify` compares the run with the real 1.15.",
                file=sys.stderr,
            )

    def summary(self) -> str:
        if not self._seeds:
            return "graphrt: no op took its seed from tf.set_random_seed, so there was nothing to check."
        if not self._affected:
            return f"graphrt: all {self._seeds} seeds that came from tf.set_random_seed are covered."
        return f"graphrt: {self._affected} of {self._seeds} seeds may differ from TensorFlow 1.15's."


@functools.cache
def apply() -> Audit:
    audit = Audit()
    events.subscribe(audit)
    return audit


def start() -> None:
    """What `graphrt run --check-seeds` calls."""
    atexit.register(lambda: print(apply().summary(), file=sys.stderr))
