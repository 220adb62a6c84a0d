"""Removed and changed methods of arrays and scalars."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphrt._patching.callers import called_by_old_code
from graphrt._patching.patches import patch
from graphrt.legacy.numpy import arguments, results, sorting
from graphrt.legacy.numpy.arguments import Function


def tostring(self: Any, order: str = "C") -> bytes:
    return self.tobytes(order)


def ptp(self: Any, *args: Any, **kwargs: Any) -> Any:
    return np.ptp(np.asarray(self), *args, **kwargs)


def itemset(self: np.ndarray, *args: Any) -> None:
    *where, value = args
    if not where and self.size != 1:
        raise ValueError("can only convert an array of size 1 to a Python scalar")
    index = where[0] if len(where) == 1 else tuple(where) or 0
    if isinstance(index, tuple):
        self[index] = value
    else:
        self.flat[index] = value


def newbyteorder(self: np.ndarray, new_order: Any = "S") -> np.ndarray:
    return self.view(self.dtype.newbyteorder(new_order))


def _rounds_to_own_type(real: Function) -> Function:
    """round() of a NumPy scalar is a NumPy scalar."""
    return lambda self, ndigits=None: real(self, ndigits or 0)


def _bool_as_index(self: np.bool_) -> int:
    """A NumPy bool can index a list. (Old code only.)"""
    if called_by_old_code():
        return int(self)
    raise TypeError("'numpy.bool' object cannot be interpreted as an integer")


_CHANGED = {
    "argpartition": sorting.argpartition, "argsort": sorting.argsort, "clip": results.clip,
    "fill": arguments.wraps_integers, "partition": sorting.partition, "put": arguments.wraps_integers,
}


def install() -> None:
    for sample, cls in ((np.zeros(1), np.ndarray), (np.float64(0), np.generic)):
        for method in (tostring, ptp, itemset, newbyteorder) if cls is np.ndarray else (tostring, ptp):
            if not hasattr(sample, method.__name__):
                patch(cls, method.__name__, method, why="Removed in NumPy 2.")
    for name, adapter in _CHANGED.items():
        patch(np.ndarray, name, wrap=adapter, old_only=True)
    patch(np.generic, "clip", wrap=results.clip, old_only=True)
    for scalar in (np.floating, np.integer):
        patch(scalar, "__round__", wrap=_rounds_to_own_type, old_only=True)
    if not hasattr(np.bool_, "__index__"):
        patch(np.bool_, "__index__", _bool_as_index)
