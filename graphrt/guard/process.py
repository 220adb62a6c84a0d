"""Guards or watches a whole process. `graphrt run` calls these before the script's first line."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from graphrt._tf import events
from graphrt.errors import GraphGrowthError
from graphrt.guard.detector import Detector
from graphrt.guard.findings import describe

GROWTH_STATUS = 3
# "pid:path" of the first process, and of a file that a child process creates to say that it found growth.
_FIRST_PROCESS = "GRAPHRT_GUARD"

_before_exit: list[Callable[[], None]] = []


def watch(report: str) -> None:
    from graphrt.guard.watch.recorder import Recorder

    recorder = Recorder(Path(report))
    recorder.start()
    atexit.register(recorder.finish)
    _before_exit.append(recorder.finish)


def stop_at_growth(strict: bool) -> None:
    stopper = _Stopper(strict)
    events.subscribe(stopper.detector)
    atexit.register(stopper.at_exit)  # Registered first, so it runs after the script's own exit handlers.


class _Stopper:
    def __init__(self, strict: bool) -> None:
        self.detector = Detector(self._on_growth, 0 if strict else None)
        self._reported = False
        note = os.path.join(tempfile.gettempdir(), f"graphrt-growth-{os.urandom(8).hex()}")
        pid, _, path = os.environ.setdefault(_FIRST_PROCESS, f"{os.getpid()}:{note}").partition(":")
        self._first_pid, self._child_note = int(pid), Path(path)

    def _on_growth(self, detector: Detector) -> None:
        carried_on = self._reported
        detector.convict_accomplices()
        self._report()
        if os.getpid() != self._first_pid:
            # A pool passes an ordinary exception on to its caller, but waits for ever for a worker that exits.
            raise GraphGrowthError(describe(detector.findings()))
        if carried_on or threading.current_thread() is not threading.main_thread():
            _exit_now()
        raise SystemExit(GROWTH_STATUS)

    def at_exit(self) -> None:
        self.detector.finish()
        if self.detector.findings():
            self._report()
        if os.getpid() == self._first_pid and (self._reported or self._child_note.exists()):
            self._child_note.unlink(missing_ok=True)
            _exit_now()

    def _report(self) -> None:
        if self._reported:
            return
        self._reported = True
        if os.getpid() != self._first_pid:
            self._child_note.touch()
        print(f"\ngraphrt: stopped, because a graph keeps growing.\n\n{describe(self.detector.findings())}",
              file=sys.__stderr__, flush=True)


def _exit_now() -> NoReturn:
    """Sets the status whatever the script has caught. What it has written to open files is not lost."""
    try:
        for finish in _before_exit:
            finish()
        for candidate in gc.get_objects():
            if issubclass(type(candidate), (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
                with contextlib.suppress(Exception):
                    candidate.flush()
    finally:
        os._exit(GROWTH_STATUS)
