"""Python 2's division and built-ins, for its saved functions. One that is saved again imports this module by name."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np


def _is_integral(value: object) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biu"
    return isinstance(value, int)


def divide(left: Any, right: Any) -> Any:
    if _is_integral(left) and _is_integral(right):
        return left // right
    if hasattr(left, "__div__"):
        return left.__div__(right)
    return right.__rdiv__(left) if hasattr(right, "__rdiv__") else left / right


def divide_in_place(left: Any, right: Any) -> Any:
    if not isinstance(left, np.ndarray):
        return divide(left, right)
    return (operator.ifloordiv if _is_integral(left) and _is_integral(right) else operator.itruediv)(left, right)


def _round(number: float, ndigits: int = 0) -> float:
    return round(math.nextafter(number, math.copysign(math.inf, number)), ndigits)


def _map(function: Callable[..., object], *iterables: Iterable[object]) -> list[object]:
    return list(itertools.starmap(function, itertools.zip_longest(*iterables)))


BUILTINS = {
    "xrange": range, "range": lambda *bounds: list(range(*bounds)), "map": _map,
    "zip": lambda *iterables: list(zip(*iterables, strict=False)),
    "filter": lambda test, items: list(filter(test, items)),
    "reduce": functools.reduce, "round": _round, "long": int, "unicode": str, "basestring": str,
}
