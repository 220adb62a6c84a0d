"""The rule for one graph: which lines keep adding ops to it."""

from __future__ import annotations

import threading
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from graphrt._frames import SourceLine
from graphrt._tf import graph_facts
from graphrt.guard import evidence, kinds, limits
from graphrt.guard.findings import ARRAY_BYTES, Tally
from graphrt.guard.kinds import Kind

_OPS_WITH_TRACKED_INPUTS = 200
_GENERAL_KINDS = (kinds.SMALL_OPS, kinds.CONSTANT, kinds.ASSIGN, kinds.MODEL_CALL)


@dataclass
class Burst:
    """The ops that one line has added since the last run."""

    line: SourceLine
    path: int
    first_position: int
    thread: threading.Thread
    ops: int = 0
    constant_bytes: int = 0
    inputs: set[int] = field(default_factory=set)
    hints: set[Kind] = field(default_factory=set)

    def add(self, op: Any, imported: bool, called: Kind | None) -> None:
        self.ops += 1
        if op.type == "Const":
            self.constant_bytes += graph_facts.value_bytes(op)
        if not imported and self.ops <= _OPS_WITH_TRACKED_INPUTS:
            self.inputs.update(graph_facts.input_positions(op))
        if called:
            self.hints.add(called)
        built = evidence.OP_KINDS.get(op.type)
        # A new variable brings a check of its own, which is no sign of an initializer per step.
        if built and not (built is kinds.INITIALIZER and kinds.MODEL_REBUILT in self.hints):
            self.hints.add(built)
        if built is kinds.MODEL_REBUILT and called is not kinds.INITIALIZER:
            self.hints.discard(kinds.INITIALIZER)

    @property
    def kind(self) -> Kind:
        fallback = kinds.CONSTANT if self.constant_bytes >= ARRAY_BYTES else kinds.SMALL_OPS
        return min((*self.hints, fallback), key=kinds.rank)


@dataclass
class _History:
    tally: Tally
    models: int
    real_runs: int
    older_than: int
    visited: set[int]
    repeats: int = 1
    brief_models: int = 1
    all_models: int = 1
    votes: Counter[Kind] = field(default_factory=Counter)  # The first step often builds more, and has no vote.


class GraphGrowth:
    """Holds no reference to its graph, and goes when the graph does."""

    def __init__(self) -> None:
        self.has_run = False
        self.bursts: dict[SourceLine, Burst] = {}
        self._model_parts = 0
        self._histories: dict[int, _History] = {}

    def add(self, op: Any, imported: bool) -> None:
        source = evidence.origin()
        line, called = source.line, source.kind
        burst = self.bursts.get(line)
        if burst is None:
            burst = Burst(line, evidence.call_path(), graph_facts.position(op), threading.current_thread())
            self.bursts[line] = burst
        burst.add(op, imported, called)
        if called is kinds.MODEL_LOADED or op.type in evidence.VARIABLE_OPS:
            self._model_parts += 1

    def settle(self, burst: Burst, runs: int, real_runs: int) -> tuple[Tally, bool]:
        """Counts a finished burst. Returns the tally of its call path, and whether that is over a limit."""
        del self.bursts[burst.line]
        history = self._histories.get(burst.path)
        if history is None:
            history = _History(Tally(burst.line, burst.kind), self._model_parts, real_runs, burst.first_position,
                               burst.inputs)
            self._histories[burst.path] = history
        elif history.models != self._model_parts:
            self._count_new_model(history, burst, real_runs - history.real_runs)
        else:
            self._count_repeat(history, burst)
        history.tally.kind = max(history.votes, key=history.votes.__getitem__, default=burst.kind)
        history.models, history.real_runs = self._model_parts, real_runs
        history.tally.add_step(runs, burst.ops, burst.constant_bytes)
        history.tally.strikes = max(history.repeats, history.brief_models)
        return history.tally, (
            history.repeats >= limits.REPEATS
            or history.brief_models >= limits.BRIEF_MODELS
            or history.all_models >= limits.USED_MODELS
        )

    def _count_new_model(self, history: _History, burst: Burst, real_runs_between: int) -> None:
        """There are new variables since this line last ran, so it may be building for another model."""
        history.repeats, history.older_than, history.visited = 1, burst.first_position, burst.inputs
        if self.has_run or burst.kind is kinds.MODEL_LOADED:
            history.all_models += 1
        if real_runs_between >= limits.BRIEF_USE:
            history.brief_models = 1
        elif real_runs_between:
            history.brief_models += 1
        history.votes[kinds.MODEL_REBUILT if burst.kind in _GENERAL_KINDS else burst.kind] += 1

    def _count_repeat(self, history: _History, burst: Burst) -> None:
        # One pass over the variables or layers, to load or print them, reaches a new one each time and must end.
        reached = {position for position in burst.inputs if position < history.older_than}
        if reached <= history.visited:
            history.repeats += 1
        history.visited |= reached
        history.votes[burst.kind] += 1
