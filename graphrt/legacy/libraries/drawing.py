"""OpenCV's drawing took float32 coordinates, as a detector gives them, until 4.5. It cut off their fractions."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

_POINTS = ("pt1", "pt2", "center", "org")


def _whole(point: Any) -> Any:
    is_point = isinstance(point, tuple) and len(point) == 2
    return tuple(int(part) if isinstance(part, np.float32) else part for part in point) if is_point else point


def _taking_floats(draw: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(draw)
    def call(*args: Any, **kwargs: Any) -> Any:
        return draw(*map(_whole, args), **kwargs | {name: _whole(kwargs[name]) for name in _POINTS if name in kwargs})

    return call


arrowedLine = _taking_floats(cv2.arrowedLine)
circle = _taking_floats(cv2.circle)
line = _taking_floats(cv2.line)
putText = _taking_floats(cv2.putText)
rectangle = _taking_floats(cv2.rectangle)
