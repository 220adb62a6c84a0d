"""A graph's table of names in use, at about a byte for each name that a loop has numbered."""

from __future__ import annotations

import re

_NUMBER = re.compile(r"_([1-9][0-9]{1,8})(?=/|$)")
_MOST_SPARSE = 4096


class NamesInUse(dict[str, int]):
    """`add_57/y` is place 57 in the row of `add_*/y`. Answers only what Graph.unique_name asks."""

    def __init__(self, names: dict[str, int]) -> None:
        super().__init__(names)
        self._rows: dict[tuple[str, str], bytearray] = {}

    def get(self, name: str, default: int = 0) -> int:  # type: ignore[override]
        count = super().get(name)
        if count is None and (place := _place(name)):
            row = self._rows.get(place[0], b"")
            count = row[place[1]] if place[1] < len(row) else None
        return count or default

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.get(name) > 0

    def __setitem__(self, name: str, count: int) -> None:
        place = None if count > 255 or super().__contains__(name) else _place(name)
        row = self._rows.get(place[0]) if place else None
        if place is None or place[1] > 2 * len(row or b"") + _MOST_SPARSE:
            super().__setitem__(name, count)
            return
        if row is None:
            row = self._rows[place[0]] = bytearray()
        row.extend(bytes(max(place[1] + 1 - len(row), 0)))
        row[place[1]] = count


def _place(name: str) -> tuple[tuple[str, str], int] | None:
    best, number = None, 0
    for found in _NUMBER.finditer(name):
        if int(found[1]) > number:
            best, number = found, int(found[1])
    return None if best is None else ((name[: best.start()], name[best.end() :]), number)
