"""The rules for things that are replaced at each step instead of growing: Graphs, Sessions and traces."""

from __future__ import annotations

import gc
import threading
import weakref
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from graphrt._frames import SourceLine
from graphrt._tf import graph_facts
from graphrt.guard import evidence, kinds, limits
from graphrt.guard.findings import Tally
from graphrt.guard.kinds import Kind

_UNDECIDED_STEPS_KEPT = 64


@dataclass
class Counts:
    """Totals since the guard started. A real run is one that does more than initialize, set or restore."""

    runs: int = 0
    preparing_runs: int = 0
    ops: int = 0
    sessions: int = 0
    traces: int = 0
    model_calls: int = 0

    @property
    def real_runs(self) -> int:
        return self.runs - self.preparing_runs


@dataclass
class _History:
    tally: Tally
    real_runs: int = 0
    sessions: int = 0
    ops: int = 0
    thread: threading.Thread | None = None
    models: list[weakref.ref[object]] = field(default_factory=list)
    undecided: deque[range] = field(default_factory=lambda: deque(maxlen=_UNDECIDED_STEPS_KEPT))


class Churn:
    def __init__(self, counts: Counts) -> None:
        self._counts = counts
        self._histories: dict[int, _History] = {}
        self._sessions: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def add_session(self, session: Any) -> None:
        self._sessions[self._counts.sessions] = session

    def replaced(
        self, path: int, line: SourceLine, kind: Kind, ops: int | None, callers: tuple[SourceLine, ...]
    ) -> tuple[Tally, bool]:
        """A Graph, a Session or a model in a new graph was made. `ops` is None for all ops since the last one."""
        counts = self._counts
        history = self._histories.setdefault(path, _History(Tally(line, kind, strikes=1), ops=counts.ops))
        history.tally.callers = history.tally.callers or callers
        tally = history.tally
        if tally.steps and (tally.last_run, history.sessions) == (counts.runs, counts.sessions):
            return tally, False
        if tally.steps:
            self._judge_previous(history)
        if ops is None:
            # A graph is filled after it is made. Take the first to be as large as those that follow.
            ops = (counts.ops - history.ops) * (2 if tally.steps == 1 else 1)
        tally.add_step(counts.runs, ops)
        history.real_runs, history.sessions, history.ops = counts.real_runs, counts.sessions, counts.ops
        history.thread = threading.current_thread()
        return tally, tally.strikes >= limits.BRIEF_MODELS

    def _judge_previous(self, history: _History) -> None:
        use = self._counts.real_runs - history.real_runs
        if use >= limits.BRIEF_USE:
            history.tally.strikes = 1
            history.undecided.clear()
        elif use and history.thread is threading.current_thread():
            history.tally.strikes += 1
        else:
            # This may be a pool of workers being set up, each with its own Session. It isn't once they are gone.
            history.undecided.append(range(history.sessions, self._counts.sessions))
            for numbers in [numbers for numbers in history.undecided if not any(map(self._is_open, numbers))]:
                history.undecided.remove(numbers)
                history.tally.strikes += 1

    def _is_open(self, number: int) -> bool:
        session = self._sessions.get(number)
        return session is not None and not graph_facts.is_closed(session)

    def traced(self, path: int, line: SourceLine, kind: Kind, kept: int, ops: int) -> tuple[Tally, bool]:
        counts = self._counts
        history = self._histories.setdefault(path, _History(Tally(line, kind, callers=evidence.callers())))
        tally = history.tally
        if tally.steps and history.real_runs == counts.real_runs:
            return tally, False
        brief = counts.real_runs - history.real_runs < limits.BRIEF_USE
        tally.strikes = tally.strikes + 1 if brief else 1
        tally.add_step(counts.runs, ops)
        history.real_runs = counts.real_runs
        return tally, tally.strikes >= limits.BRIEF_MODELS or min(tally.steps, kept + 1) >= limits.USED_MODELS

    def called_new_model(self, path: int, line: SourceLine, model: object) -> tuple[Tally, bool]:
        """In eager code. Models that are kept are an ensemble, or the parts of a larger one."""
        first = Tally(line, kinds.MODEL_REBUILT, callers=evidence.callers())
        history = self._histories.setdefault(path, _History(first))
        tally, uses = history.tally, self._counts.real_runs + self._counts.model_calls
        if uses - history.real_runs >= limits.BRIEF_USE:
            history.models.clear()
        history.real_runs = uses
        history.models = [*history.models[1 - limits.BRIEF_MODELS :], weakref.ref(model)]
        tally.add_step(self._counts.runs, 0)
        if tally.strikes or len(history.models) < limits.BRIEF_MODELS:
            return tally, bool(tally.strikes)
        gc.collect()  # A Keras model is full of cycles.
        tally.strikes = sum(earlier() is None for earlier in history.models) > limits.BRIEF_MODELS // 2
        history.models.clear()
        return tally, bool(tally.strikes)
