"""What a comparison found, as it passes from the program's process to the command."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from graphrt._frames import short_path

Place = tuple[str, int, str]  # File, line and its text.


class Difference(NamedTuple):
    place: Place | None
    what: str
    old: str
    new: str
    cause: str
    origin: str | None
    origin_place: Place | None


class Verdict(NamedTuple):
    steps: int
    values: int
    batches_taken: int
    difference: Difference | None
    failure: str | None

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(self), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Verdict:
        steps, values, batches, difference, failure = json.loads(path.read_text(encoding="utf-8"))
        return cls(steps, values, batches, difference and Difference(*difference), failure)


def _at(place: Place) -> str:
    return f"{short_path(place[0])}:{place[1]}: {place[2]}"


def explain(difference: Difference, step: int) -> str:
    lines = [
        f"DIFFERENT in step {step}, at {_at(difference.place)}" if difference.place else "DIFFERENT at the end",
        f"  What:      {difference.what}",
        f"  Reference: {difference.old}",
        f"  graphrt:   {difference.new}",
        f"  Came in through {difference.cause}"
        + (f": {difference.origin}" if difference.origin else "")
        + (" (a value from Python, NumPy, gym or a file)" if difference.cause == "a feed" else ""),
    ]
    if difference.origin_place:
        lines.append(f"  Built at {_at(difference.origin_place)}")
    return "\n".join(lines)
