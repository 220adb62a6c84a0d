"""Uncaught errors print without graphrt's frames (PYTHONDEVMODE=1 keeps them), and with a hint if one fits."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from types import TracebackType
from typing import Any

from graphrt._patching import names
from graphrt._patching.patches import patch

_OURS = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep


def install(tf: int, gym: str) -> None:
    patch(
        sys,
        "excepthook",
        wrap=lambda report: _reporting(report, tf, gym),
        why="Hides graphrt's frames, and adds hints.",
    )
    patch("threading", "excepthook", wrap=_reporting_for_threads)


def _reporting(report: Callable[..., None], tf: int, gym: str) -> Callable[..., None]:
    def excepthook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        _hide_our_frames(error, set())
        # Python's own hook shows the lines of files only, and not those of a notebook's cells.
        is_notebook = sys.argv[0].lower().endswith(".ipynb") and report is sys.__excepthook__
        (names.load("traceback:print_exception") if is_notebook else report)(
            kind, error, _without_our_frames(traceback)
        )
        if not isinstance(error, Exception):
            return  # An import now would make Python forget a Ctrl-C, and exit with 1 rather than by the signal.
        from graphrt.legacy import hints

        if hint := hints.hint_for(error, tf, gym):
            print(f"graphrt: {hint}", file=sys.stderr)

    return excepthook


def _reporting_for_threads(report: Callable[[Any], None]) -> Callable[[Any], None]:
    """Hides graphrt's frames."""

    def excepthook(args: Any) -> None:
        _hide_our_frames(args.exc_value, set())
        report(args)

    return excepthook


def _hide_our_frames(error: BaseException | None, seen: set[int]) -> None:
    if error is not None and id(error) not in seen:
        seen.add(id(error))
        error.__traceback__ = _without_our_frames(error.__traceback__)
        _hide_our_frames(error.__cause__, seen)
        _hide_our_frames(error.__context__, seen)


def _without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    entries = []
    entry = traceback
    while entry is not None:
        entries.append((entry.tb_frame.f_code.co_filename, entry))
        entry = entry.tb_next
    if sys.flags.dev_mode or not any(file.startswith(_OURS) for file, _ in entries):
        return traceback
    kept = None
    # What starts a Python 2 script or a notebook.
    if any(file.startswith(_OURS) for file, _ in entries[:3]) and "runpy" in entries[0][0]:
        entries = [(file, entry) for file, entry in entries[2:] if f"{os.sep}IPython{os.sep}" not in file]
    for file, entry in reversed(entries):
        # Python hides the import machinery too, but not where a hook of ours interrupts it.
        if not file.startswith((_OURS, "<frozen importlib")):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept
