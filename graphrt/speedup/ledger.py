"""Counts healed runs by the user's line, and names each line's permanent fix at exit."""

from __future__ import annotations

import sys
import weakref
from collections import Counter

from graphrt._frames import SourceLine, is_library_file, user_line
from graphrt.speedup.structure import Structure

_LOOP_LENGTH = 10  # Fewer runs that couldn't be healed are ordinary set-up.
_MOST_LINES = 1000
Entry = tuple[SourceLine, str]


class Ledger:
    def __init__(self) -> None:
        self.healed: Counter[Entry] = Counter()
        self.left: Counter[Entry] = Counter()
        self._entries: weakref.WeakKeyDictionary[Structure, dict[SourceLine, list[Entry]]] = weakref.WeakKeyDictionary()

    def note_healed(self, template: Structure, new: Structure, in_new_session: bool) -> None:
        """The template's ops may come from other lines than the new ones, such as a first call before the loop."""
        by_running_line, line = self._entries.setdefault(template, {}), user_line()
        if line not in by_running_line:
            by_running_line[line] = _fixes(new)
        self.healed.update(by_running_line[line])
        if in_new_session:
            self.healed[line, "Open one Session before the loop, and keep it."] += 1

    def note_left(self, obstacle: str) -> None:
        if len(self.left) < _MOST_LINES:
            self.left[user_line(), obstacle] += 1

    def report(self) -> str:
        lines = []
        for (line, fix), count in sorted(self.healed.items()):
            lines += [f"{line}: healed {count:,} runs", f"    {line.text}", f"    Permanent fix: {fix}"]
        for (line, obstacle), count in sorted(self.left.items()):
            if count >= _LOOP_LENGTH:
                lines += [
                    f"{line}: {count:,} runs were not healed, because they need {obstacle}",
                    f"    {line.text}",
                    "    Build that once, before the loop.",
                ]
        return "\n".join(["graphrt --heal:", *lines]) if lines else "graphrt --heal: no loop needed healing."

    def print_report(self) -> None:
        print(self.report(), file=sys.stderr)


def _fixes(structure: Structure) -> list[Entry]:
    types_by_line: dict[SourceLine, set[str]] = {}
    is_library: dict[str, bool] = {}
    for op in structure.ops:
        for frame in reversed(list(op.traceback or ())):
            if frame.filename not in is_library:
                is_library[frame.filename] = is_library_file(frame.filename)
            if not is_library[frame.filename]:
                types_by_line.setdefault(SourceLine(frame.filename, frame.lineno), set()).add(op.type)
                break
    return [(line, _fix(types)) for line, types in types_by_line.items()]


def _fix(op_types: set[str]) -> str:
    if any(op_type.startswith("Assign") for op_type in op_types):
        return "Build the assign once, before the loop, with a placeholder for whatever changes."
    if op_types == {"Const"}:
        return "Make one placeholder before the loop, and feed it this value."
    if any("MatMul" in op_type or "Conv" in op_type for op_type in op_types):
        return "Call the model once, on a placeholder, and run that output with a feed_dict."
    return "Build these ops once, before the loop, and only run them inside it."
