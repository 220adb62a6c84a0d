"""Profiles the main thread with pyinstrument, in short windows.

Left on, pyinstrument slows a loop of small runs by about a third. Python lets only a thread itself switch its
profiler, so the watching thread has the interpreter call a signal handler. No real signal is sent, so no system call
is interrupted. (Py_AddPendingCall would need no handler, but can spin for ever under a profiler in Python 3.11.)
"""

from __future__ import annotations

import _thread
import contextlib
import functools
import os
import signal
import sys
import sysconfig
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

import pyinstrument.stack_sampler
from pyinstrument.low_level.stat_profile import get_frame_info

from graphrt._patching.patches import patch

WINDOW_SECONDS = 0.003
# A busy main thread gives way to another after 5 ms. Asking that much ahead lets a window start at a random moment,
# and not where the main thread happens to release the GIL.
LEAD_SECONDS = 0.005
_SIGNAL = getattr(signal, "SIGURG", signal.SIGFPE)  # One that programs leave alone.
_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_HIDDEN = (_PACKAGE_FOLDER + os.sep, os.path.dirname(pyinstrument.__file__) + os.sep, "<thread>")
_STANDARD_LIBRARY = (sysconfig.get_path("stdlib") + os.sep, "<built-in>", "<frozen ")
_INSTALLED = (os.sep + "site-packages" + os.sep, os.sep + "dist-packages" + os.sep)


class Function(NamedTuple):
    name: str
    file: str
    line: int


class Spot(NamedTuple):
    """Where a sample fell: the innermost function of the user's, its line, and what that line was calling."""

    function: Function
    line: int
    calling: str


class WindowedProfiler:
    def __init__(self) -> None:
        self._sampler = pyinstrument.stack_sampler.get_stack_sampler()  # The main thread's.
        self._last_hook: object = None
        self._records: list[tuple[list[str], float]] = []
        self.is_on = False
        self._started_at = 0.0
        self._wanted = self._stopped = self._switching = False
        self._stack_at_request: list[str] = []
        self._finished: deque[tuple[float, Any]] = deque(maxlen=1)
        self.given_way = False  # To a profiler of the script's own.
        patch(pyinstrument.stack_sampler, "IGNORE_OVERHEAD_WARNING", True, why="--watch profiles only in bursts.")
        signal.signal(_SIGNAL, self._on_signal)

    def request(self, on: bool) -> None:
        if on and not self._wanted:
            frame = sys._current_frames().get(threading.main_thread().ident or 0)
            self._stack_at_request = [get_frame_info(caller) for caller in _outwards(frame)][::-1]
        self._wanted = on = on and not self._stopped
        if on != self.is_on and not self.given_way and signal.getsignal(_SIGNAL) == self._on_signal:
            _thread.interrupt_main(_SIGNAL)

    def stop_here(self) -> None:
        """For good: at exit, and in a forked child."""
        self._stopped, self._wanted = True, False
        if self._sampler is pyinstrument.stack_sampler.get_stack_sampler():
            self._on_signal(_SIGNAL, sys._getframe())

    def take(self, due: float, period: float) -> Counter[Spot]:
        """How many windows fell on each spot, of the one that was due at `due` and those a `period` apart after it.

        A long call into C delays both ends of a window. So only time inside the planned windows counts, and
        a late start is put down to the call that held it up. Otherwise long calls would be misjudged.
        """
        started_at, records = self._finished.pop() if self._finished else (time.perf_counter(), [])

        def planned(moment: float) -> float:
            periods, rest = divmod(max(moment - due, 0.0), period)
            return periods * WINDOW_SECONDS + min(rest, WINDOW_SECONDS)

        spots: Counter[Spot] = Counter()
        moment = min(due, started_at)
        for stack, seconds in [(self._stack_at_request, started_at - moment), *records]:
            weight = (planned(moment + seconds) - planned(moment)) / WINDOW_SECONDS
            moment += seconds
            spot = _spot(stack) if weight > 0 else None
            if spot is not None:
                spots[spot] += weight  # type: ignore[assignment]
        return spots

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if frame is not None and not self._switching:
            try:
                self._switching = True
                self._switch(frame)
            except RecursionError:
                pass  # The script is near its limit, and must not be pushed over it. The request will come again.
            finally:
                self._switching = False

    def _switch(self, frame: FrameType) -> None:
        wanted = self._wanted  # The watching thread may change its mind meanwhile.
        if wanted == self.is_on or _inside_pyinstrument(frame):
            return
        hook = sys.getprofile()
        if hook is not None and not type(hook).__module__.startswith("pyinstrument"):
            self.is_on, self.given_way = False, True
        elif wanted and _monitoring_profiler():
            self.given_way = True
        elif wanted:
            self._start()
        else:
            self._stop()

    def _start(self) -> None:
        # Ctrl-C can cut a start or a stop short, so `is_on` is true for longer than the profiler runs.
        self._records, self._started_at, self.is_on = [], time.perf_counter(), True
        if not self._sampler.subscribers:
            self._sampler.last_profile_time = 0.0  # A stop from within a sample leaves it set.
        self._sampler.subscribe(self._on_sample, desired_interval=0.001, use_async_context=False)

    def _on_sample(self, stack: list[str], seconds: float, async_state: object) -> None:
        self._records.append((stack, seconds))
        if self._wanted or self.given_way or self._switching:
            return
        if not any("stack_sampler.py" in frame for frame in stack):  # Not halfway through a start or a stop.
            self._stop()

    def _stop(self) -> None:
        self._last_hook = sys.getprofile()  # If it is calling us, it must not be freed yet.
        with contextlib.suppress(self._sampler.SubscriberNotFound):
            self._sampler.unsubscribe(self._on_sample)
        self._finished.append((self._started_at, self._records))
        self.is_on = False


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _monitoring_profiler() -> str | None:
    """From Python 3.12, cProfile registers here and not with sys.setprofile."""
    monitoring = getattr(sys, "monitoring", None)
    return monitoring and monitoring.get_tool(monitoring.PROFILER_ID)


def _inside_pyinstrument(frame: FrameType) -> bool:
    return any(caller.f_globals.get("__name__") == "pyinstrument.stack_sampler" for caller in _outwards(frame))


class _Frame(NamedTuple):
    function: Function
    line: int
    is_users: bool


@functools.lru_cache(maxsize=4096)
def _parse(frame_info: str) -> _Frame | None:
    identifier, *attributes = frame_info.split("\x01")
    name, file, first_line = identifier.split("\x00")
    if file.startswith(_HIDDEN):
        return None
    details = {attribute[0]: attribute[1:] for attribute in attributes}
    if "c" in details:
        name = f"{details['c']}.{name}"
    is_library = file.startswith(_STANDARD_LIBRARY) or any(folder in file for folder in _INSTALLED)
    return _Frame(Function(name, file, int(first_line)), int(details.get("l", first_line)), not is_library)


def _spot(stack: list[str]) -> Spot | None:
    frames = [frame for frame in map(_parse, stack) if frame is not None]
    if not frames:
        return None
    # With no code of the user's on the stack, as under `-m` with an installed package, any Python function will do.
    candidates = [index for index, frame in enumerate(frames) if frame.is_users] or [
        index for index, frame in enumerate(frames) if frame.function.file != "<built-in>"
    ] or [0]
    owner, below = frames[candidates[-1]], frames[candidates[-1] + 1:]
    if not below:
        return Spot(owner.function, owner.line, "")
    called = below[0].function.name
    deepest = next((frame.function.name for frame in reversed(below) if frame.function.file != "<built-in>"), called)
    return Spot(owner.function, owner.line, called if deepest == called else f"{called} > {deepest}")
