"""Counts healed runs by the user's line, and names each line's permanent fix at exit."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable

from graphrt._frames import SourceLine, user_line
from graphrt._terminal import printable

NEW_SESSION, IMPORT = "a new Session", "an import"  # Counted as op types are.
_LOOP_LENGTH = 10  # Fewer runs that couldn't be healed are ordinary set-up.
_LINES_SHOWN = 5
_MOST_LINES = 1000


class Report:
    def __init__(self) -> None:
        self.healed: Counter[SourceLine] = Counter()
        self.left: Counter[tuple[SourceLine, str]] = Counter()
        self._built: dict[SourceLine, set[str]] = {}

    def note_built(self, line: SourceLine, op_type: str) -> None:
        self._built.setdefault(line, set()).add(op_type)

    def note_healed(self, lines: Iterable[SourceLine]) -> None:
        self.healed.update(lines)

    def note_left(self, obstacle: str) -> None:
        if len(self.left) < _MOST_LINES:
            self.left[user_line(), obstacle] += 1

    def text(self) -> str:
        if not self.healed:
            return ""
        entries = [
            (line, f"healed {count:,} runs. {_fix(self._built.get(line, set()))}")
            for line, count in sorted(self.healed.most_common(_LINES_SHOWN))
        ]
        entries += [
            (line, f"{count:,} runs were not healed, because they need {obstacle}.")
            for (line, obstacle), count in self.left.most_common(2) if count >= _LOOP_LENGTH
        ]
        lines = ["graphrt --heal kept a loop from slowing down. To fix it for good:"]
        for line, finding in entries:
            lines += [f"{printable(str(line))}: {finding}", *filter(str.strip, [f"    {printable(line.text)}"])]
        if len(self.healed) > _LINES_SHOWN:
            lines.append(f"And {len(self.healed) - _LINES_SHOWN} more lines; `graphrt run --watch` lists them all.")
        return "\n".join(lines)

    def print(self) -> None:
        if text := self.text():
            print(text, file=sys.stderr)


def _fix(op_types: set[str]) -> str:
    if IMPORT in op_types:
        return "Import the graph once."
    if "SaveV2" in op_types:
        return "Make one Saver, and keep it."
    if "IteratorGetNext" in op_types:
        return "Call get_next() once, and run its tensor."
    if any(op_type.startswith("Assign") for op_type in op_types):
        return "Build the assign once, with a placeholder for whatever changes."
    if op_types == {NEW_SESSION}:
        return "Open one Session before the loop, and keep it."
    if op_types == {"Const"}:
        return "Make one placeholder before the loop, and feed it this value."
    if any("MatMul" in op_type or "Conv" in op_type for op_type in op_types):
        return "Call the model once, on a placeholder, and feed that."
    return "Build these ops once, before the loop."
