"""The rule for one graph: which lines keep adding ops to it."""

from __future__ import annotations

import threading
import weakref
from collections import Counter, deque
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
    callers: tuple[SourceLine, ...]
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
class Pace:
    """The runs between a line's steps. A cache fills and then pauses, whereas a leak keeps its pace."""

    last_run: int
    shortest: float = float("inf")
    longest: int = 0

    def add_step(self, runs: int) -> None:
        gap, self.last_run = runs - self.last_run, runs
        self.shortest, self.longest = min(self.shortest, max(gap, 1)), max(self.longest, gap)

    def is_steady(self, runs: int) -> bool:
        return max(self.longest, runs - self.last_run) <= 2 * self.shortest


@dataclass
class _History:
    tally: Tally
    models: int
    real_runs: int
    older_than: int
    visited: set[int]
    pace: Pace
    results: deque[weakref.ref[Any]] = field(default_factory=lambda: deque(maxlen=limits.REPEATS))
    fresh_inputs: int = 0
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
        self._last_op: weakref.ref[Any] | None = None
        self._histories: dict[int, _History] = {}

    def add(self, op: Any, imported: bool) -> None:
        source = evidence.origin()
        line, called = source.line, source.kind or (kinds.MODEL_LOADED if imported else None)
        burst = self.bursts.get(line)
        if burst is None:
            burst = self.bursts[line] = Burst(
                line, evidence.call_path(), graph_facts.position(op), threading.current_thread(), evidence.callers()
            )
        self._last_op = weakref.ref(op)
        burst.add(op, imported, called)
        if called is kinds.MODEL_LOADED or op.type in evidence.VARIABLE_OPS:
            self._model_parts += 1

    def settle(self, graph: Any, burst: Burst, runs: int, real_runs: int) -> tuple[Tally, bool, Pace | None]:
        """Counts a finished burst.

        Returns the tally of its call path, whether that is over a limit, and its pace if it is spared as a cache.
        """
        del self.bursts[burst.line]
        history = self._histories.get(burst.path)
        if history is None:
            tally = Tally(burst.line, burst.kind, callers=burst.callers)
            history = _History(tally, self._model_parts, real_runs, burst.first_position, burst.inputs, Pace(runs))
            self._histories[burst.path] = history
        elif history.models != self._model_parts:
            self._count_new_model(history, burst, real_runs - history.real_runs)
        else:
            history.pace.add_step(runs)
            self._count_repeat(history, burst, graph_facts.variable_count(graph))
        history.tally.kind = max(history.votes, key=history.votes.__getitem__, default=burst.kind)
        history.models, history.real_runs = self._model_parts, real_runs
        history.tally.add_step(runs, burst.ops, burst.constant_bytes)
        # The last two steps' results are still in the loop's own variables.
        earlier = [result() for result in list(history.results)[:-1]]
        history.results.extend([self._last_op] if self._last_op else [])
        repeated = history.repeats >= limits.REPEATS
        is_cache = repeated and history.repeats <= limits.CACHE_SIZE and graph_facts.are_kept(earlier)
        history.tally.strikes = max(history.repeats, history.brief_models)
        is_over = history.brief_models >= limits.BRIEF_MODELS or history.all_models >= limits.USED_MODELS
        return history.tally, is_over or (repeated and not is_cache), history.pace if is_cache else None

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

    def _count_repeat(self, history: _History, burst: Burst, variables: int) -> None:
        # One pass over the variables or layers, to load or print them, reaches a new one each time and must end.
        reached = {position for position in burst.inputs if position < history.older_than}
        if reached <= history.visited:
            history.repeats += 1
        else:
            history.fresh_inputs += 1
            if history.fresh_inputs >= limits.ONE_PASS + 2 * variables:
                history.repeats = max(history.repeats, history.fresh_inputs)
        history.visited |= reached
        history.votes[burst.kind] += 1
