"""Samples of a run of any length, in bounded memory."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

MAX_POINTS = 256
_SPOTS_PER_POINT = 100


@dataclass
class Point:
    """The readings at one moment, and the profile since the point before."""

    seconds: float
    values: dict[str, float]
    spots: Counter[Any] = field(default_factory=Counter)
    windows: float = 0

    def absorb_earlier(self, earlier: Point) -> Point:
        self.spots = Counter(dict((earlier.spots + self.spots).most_common(_SPOTS_PER_POINT)))
        self.windows += earlier.windows
        return self


class Timeline:
    """When it is full, neighbours merge, and from then on a point covers twice the time."""

    def __init__(self) -> None:
        self.points: list[Point] = []
        self._spacing = 0.0

    def add(self, point: Point) -> None:
        points = self.points
        if len(points) >= 2 and points[-1].seconds - points[-2].seconds < self._spacing:
            point.absorb_earlier(points.pop())
        points.append(point)
        if len(points) > MAX_POINTS:
            first, *rest = points
            self.points = [first, *(b.absorb_earlier(a) for a, b in zip(rest[::2], rest[1::2], strict=True))]
            self._spacing = (point.seconds - first.seconds) / len(self.points)
