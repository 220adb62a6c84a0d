"""Samples the process from a thread of its own, and writes the report."""

from __future__ import annotations

import _thread
import contextlib
import functools
import itertools
import json
import os
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from graphrt._files import write_atomically
from graphrt._frames import short_path
from graphrt._tf import events
from graphrt.errors import GraphrtError
from graphrt.guard.detector import Detector
from graphrt.guard.watch import envs, page, report
from graphrt.guard.watch.profiler import LEAD_SECONDS, WINDOW_SECONDS, Spot, WindowedProfiler
from graphrt.guard.watch.timeline import Point, Timeline

SAVE_EVERY_SECONDS = 30.0  # A process that is killed for its memory gets no chance to report.
_FIRST_PERIOD, _LAST_PERIOD = 0.08, 0.5


def _never_raising(method: Callable) -> Callable:
    @functools.wraps(method)
    def guarded(self: _Observer, *args: Any) -> None:
        try:
            method(self, *args)
        except Exception as error:
            self.fault = repr(error)

    return guarded


class _Observer(Detector):
    """A detector that keeps even its own faults from the script."""

    def __init__(self) -> None:
        super().__init__(on_growth=lambda detector: None)
        self.gradients = 0
        self.fault = ""

    def after_tape_gradient(self) -> None:
        self.gradients += 1

    before_run = _never_raising(Detector.before_run)
    after_op = _never_raising(Detector.after_op)
    after_graph = _never_raising(Detector.after_graph)
    after_session = _never_raising(Detector.after_session)
    before_model_call = _never_raising(Detector.before_model_call)
    after_trace = _never_raising(Detector.after_trace)


class Recorder:
    def __init__(self, stem: Path) -> None:
        self._json, self._html = Path(f"{stem}.json"), Path(f"{stem}.html")
        self._observer = _Observer()
        self._profiler = WindowedProfiler()
        self._timeline = Timeline()
        self._process = psutil.Process()
        self._command = list(itertools.dropwhile({"-u", "--"}.__contains__, sys.orig_argv[1:]))
        self._began = time.perf_counter()
        self._saved_at = self._began
        self._lock = threading.Lock()
        self._finished = False

    def start(self) -> None:
        events.subscribe(self._observer)
        envs.install()
        self._sample(None)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._leave_child_alone)
        # Unknown to `threading`, because scripts join every thread, or wait until theirs is the only one.
        _thread.start_new_thread(self._record, ())

    def finish(self) -> None:
        if self._finished:
            return
        self._finished = True
        self._profiler.stop_here()
        error = getattr(sys, "last_value", None)
        ending = "finished" if error is None else "interrupted" if isinstance(error, KeyboardInterrupt) else "crashed"
        self._observer.finish()
        with self._lock:
            self._sample(None)
            result = self._report(ending)
            try:
                self._save(result)
                outcome = f"Wrote {short_path(str(self._html))} and {short_path(str(self._json))}."
            except GraphrtError as failure:
                outcome = f"{failure} Name it with --report."
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        with contextlib.suppress(OSError, ValueError):  # The script may have closed it.
            print(f"\n{report.text(result)}\n\n{outcome}", file=sys.__stderr__, flush=True)

    def _leave_child_alone(self) -> None:
        self._finished = True
        self._profiler.stop_here()

    def _record(self) -> None:
        jitter = random.Random()  # Its own, so that the script's seed is untouched. It avoids beating with the loop.
        due = time.perf_counter()
        try:
            while not self._finished:
                period = min(_FIRST_PERIOD + (due - self._began) / 1000, _LAST_PERIOD) * jitter.uniform(0.7, 1.3)
                due += period
                spots = self._profile(due, period)
                due += max(time.perf_counter() - due, 0) // period * period
                self._keep(spots)
        except Exception as error:
            self._observer.fault = repr(error)
        finally:
            self._profiler.request(False)

    def _profile(self, due: float, period: float) -> Counter[Spot] | None:
        for on, moment in ((True, due - LEAD_SECONDS), (False, due + WINDOW_SECONDS)):
            time.sleep(max(moment - time.perf_counter(), 0))
            self._profiler.request(on)
        pause = WINDOW_SECONDS
        while self._profiler.is_on and not self._finished:
            time.sleep(pause)
            self._profiler.request(False)
            if pause == period:
                self._keep(None)  # Readings go on while the main thread is in a long call.
            pause = min(2 * pause, period)
        if self._profiler.given_way:
            return None
        return self._profiler.take(due, period)

    def _keep(self, spots: Counter[Spot] | None) -> None:
        with self._lock:
            if self._finished:
                return
            self._sample(spots)
            if time.perf_counter() >= self._saved_at + SAVE_EVERY_SECONDS:
                self._saved_at = time.perf_counter()
                with contextlib.suppress(GraphrtError):
                    self._save(self._report("running"))

    def _sample(self, spots: Counter[Spot] | None) -> None:
        counts = self._observer.counts
        values = {
            "env_steps": envs.steps, "gradients": self._observer.gradients, "runs": counts.runs,
            "memory_bytes": self._process.memory_info().rss, "threads": self._process.num_threads(),
            "ops": counts.ops, "sessions": counts.sessions, "traces": counts.traces,
            "unclosed_envs": sum(list(envs.unclosed.values())), "modules": len(sys.modules),
        }
        spots = spots or Counter()
        self._timeline.add(Point(time.perf_counter() - self._began, values, spots, spots.total()))

    def _report(self, ending: str) -> report.Report:
        notes = []
        if self._profiler.given_way:
            notes.append("The script runs a profiler of its own, so graphrt stopped profiling.")
        if self._observer.fault:
            notes.append(f"The report may be incomplete, because graphrt's own code failed: {self._observer.fault}")
        return report.build(self._command, ending, self._timeline.points, self._observer.findings(),
                            dict(envs.unclosed), notes)

    def _save(self, result: report.Report) -> None:
        write_atomically(self._json, json.dumps(result).encode())
        write_atomically(self._html, page.render(result).encode(errors="backslashreplace"))
