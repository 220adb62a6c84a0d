"""Turns TensorFlow's events into findings. All three faces of the guard use this one detector."""

from __future__ import annotations

import contextvars
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

from graphrt._frames import SourceLine
from graphrt._tf import events, graph_facts
from graphrt.guard import evidence, kinds, limits
from graphrt.guard.churn import Churn, Counts
from graphrt.guard.findings import ARRAY_BYTES, Finding, Tally
from graphrt.guard.kinds import Kind
from graphrt.guard.repeats import Burst, GraphGrowth, Pace

growth_allowed = contextvars.ContextVar("growth_allowed", default=False)

# Telling a real run from a preparing one takes microseconds, so it is done only this long after a build.
_RUNS_EXAMINED = 200

_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class Detector(events.Listener):
    """Calls `on_growth(self)` each time a line is over its limit, at a point where it is safe to raise.

    With a `budget`, ops are judged only by their number: that many may be added to graphs that have had a real run.
    """

    def __init__(self, on_growth: Callable[[Detector], None], budget: int | None = None) -> None:
        self.counts = Counts()
        self._on_growth = on_growth
        self._budget = budget
        self._late_ops = 0
        self._graphs: weakref.WeakKeyDictionary[Any, GraphGrowth] = weakref.WeakKeyDictionary()
        self._growing: weakref.WeakSet[Any] = weakref.WeakSet()
        self._churn = Churn(self.counts)
        self._found: dict[SourceLine, Tally] = {}
        self._suspects: weakref.WeakSet[Tally] = weakref.WeakSet()
        self._possible_caches: dict[Tally, Pace] = {}
        self._models: weakref.WeakValueDictionary[int, object] = weakref.WeakValueDictionary()
        self._last_reset: tuple[int, SourceLine] | None = None
        self._examine_until = _RUNS_EXAMINED

    def findings(self) -> list[Finding]:
        with _lock:
            return [self._found[line].finding() for line in sorted(self._found)]

    def convict_accomplices(self) -> None:
        """For a caller that stops the loop: adds the lines that grew in the same steps and were about to be found."""
        with _lock:
            since = min(tally.first_run for tally in self._found.values())
            for tally in list(self._suspects):
                if tally.last_run > since:
                    self._convict(tally)

    def finish(self) -> None:
        """Counts what was built after the last run."""
        with _lock:
            self._settle(lambda graph, burst: True)
            for tally, pace in self._possible_caches.items():
                if pace.is_steady(self.counts.runs):
                    self._convict(tally)

    def before_run(self, graph: Any, fetches: Any) -> None:
        counts = self.counts
        if counts.runs >= self._examine_until and (self._budget is None or graph is None or self._has_run(graph)):
            counts.runs += 1
            return
        thread = threading.current_thread()
        # Outside the lock: this takes the graph's own, which a thread that is adding an op may hold.
        prepares = (fetches is not None and graph_facts.only_prepares(graph, fetches)) or evidence.origin().prepares
        with _lock:
            # A thread that builds its own graph is not in the loop of another thread that runs meanwhile.
            over = self._settle(
                lambda grown, burst: grown is graph or burst.thread is thread or not burst.thread.is_alive()
            )
            counts.runs += 1
            if self._growing:
                self._examine_until = counts.runs + _RUNS_EXAMINED
            if prepares:
                counts.preparing_runs += 1
            elif graph is not None:
                self._growth_of(graph).has_run = True
        if over:
            self._on_growth(self)

    def before_op(self, graph: Any) -> None:
        if self.holds_finalized(graph):
            source = evidence.origin()
            with _lock:
                self._found.setdefault(source.line, Tally(source.line, kinds.LATE_OP)).add_step(self.counts.runs, 1)
            self._on_growth(self)

    def holds_finalized(self, graph: Any) -> bool:
        spent = self._budget is not None and self._late_ops >= self._budget
        return spent and not growth_allowed.get() and self._has_run(graph)

    def _has_run(self, graph: Any) -> bool:
        growth = self._graphs.get(graph)
        return growth is not None and growth.has_run

    def after_op(self, op: Any, imported: bool) -> None:
        with _lock:
            self.counts.ops += 1
            if growth_allowed.get():
                return
            growth = self._growth_of(op.graph)
            if self._budget is not None and growth.has_run:
                self._late_ops += 1
                if imported and self._late_ops == self._budget + 1:  # An import asks only once for all its ops.
                    line = evidence.origin().line
                    self._found.setdefault(line, Tally(line, kinds.LATE_OP)).add_step(self.counts.runs, 1)
                return
            growth.add(op, imported)
            self._growing.add(op.graph)
            self._examine_until = self.counts.runs + _RUNS_EXAMINED

    def after_reset(self) -> None:
        self._last_reset = None if growth_allowed.get() else (evidence.call_path(), evidence.origin().line)

    def after_graph(self, is_default: bool) -> None:
        if not is_default:
            self._replaced(kinds.NEW_GRAPH, None)
        elif self._last_reset:  # Without a reset, this is the empty default graph that each new thread gets.
            reset, self._last_reset = self._last_reset, None
            self._replaced(kinds.NEW_GRAPH, None, reset)

    def after_session(self, session: Any) -> None:
        try:
            self._replaced(kinds.NEW_SESSION, 0)
        finally:
            with _lock:
                self._churn.add_session(session)
                self.counts.sessions += 1

    def after_trace(self, kept: int, ops: int) -> None:
        source = evidence.origin()
        if source.traces_by_design:
            return
        with _lock:
            self.counts.traces += 1
            if growth_allowed.get():
                return
            kind = kinds.MODEL_LOADED if source.kind is kinds.MODEL_LOADED else kinds.RETRACING
            over = self._judge(*self._churn.traced(evidence.call_path(), source.line, kind, kept, ops))
        if over:
            self._on_growth(self)

    def before_model_call(self, model: object) -> None:
        with _lock:
            self.counts.model_calls += 1
            if self._models.get(id(model)) is model or growth_allowed.get():
                return
            self._models[id(model)] = model
            over = self._judge(*self._churn.called_new_model(evidence.call_path(), evidence.origin().line, model))
        if over:
            self._on_growth(self)

    def _replaced(self, kind: Kind, ops: int | None, place: tuple[int, SourceLine] | None = None) -> None:
        if growth_allowed.get():
            return
        source = evidence.origin()
        if place is None and source.kind is kinds.MODEL_LOADED:
            kind, ops = kinds.MODEL_LOADED, None
        path, line = place or (evidence.call_path(), source.line)
        with _lock:
            self._examine_until = self.counts.runs + _RUNS_EXAMINED
            over = self._judge(*self._churn.replaced(path, line, kind, ops, evidence.callers()))
        if over:
            self._on_growth(self)

    def _growth_of(self, graph: Any) -> GraphGrowth:
        if graph not in self._graphs:
            self._graphs[graph] = GraphGrowth()
        return self._graphs[graph]

    def _settle(self, is_finished: Callable[[Any, Burst], bool]) -> bool:
        over = False
        for graph in list(self._growing):
            growth = self._graphs[graph]
            for burst in [burst for burst in growth.bursts.values() if is_finished(graph, burst)]:
                over |= self._count(graph, growth, burst)
            if not growth.bursts:
                self._growing.discard(graph)
        return over

    def _count(self, graph: Any, growth: GraphGrowth, burst: Burst) -> bool:
        tally, over, cache_pace = growth.settle(graph, burst, self.counts.runs, self.counts.real_runs)
        if cache_pace:
            self._possible_caches[tally] = cache_pace
        if tally.steps == 1 and tally.kind in (kinds.MODEL_LOADED, kinds.MODEL_REBUILT):
            return self._judge(*self._churn.replaced(burst.path, burst.line, tally.kind, burst.ops, burst.callers))
        if tally.graph_bytes:
            tally.graph_bytes += burst.constant_bytes
        elif (over or tally.strikes >= limits.REPEATS - 1) and tally.constant_bytes >= ARRAY_BYTES * tally.steps:
            tally.graph_bytes = graph_facts.graph_bytes(graph)
        return self._judge(tally, over)

    def _judge(self, tally: Tally, over: bool) -> bool:
        if over:
            self._convict(tally)
        elif tally.strikes >= limits.REPEATS - 1:
            self._suspects.add(tally)
        return over

    def _convict(self, tally: Tally) -> None:
        known = self._found.setdefault(tally.line, tally)
        if (kinds.rank(tally.kind), -tally.ops) < (kinds.rank(known.kind), -known.ops):
            self._found[tally.line] = tally
