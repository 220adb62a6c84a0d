"""Removed methods of arrays and scalars."""

from __future__ import annotations

from typing import Any

import numpy as np

from graphrt._patching.builtin_types import extend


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


def install() -> None:
    sample = np.zeros(1)
    methods = (tostring, ptp, itemset, newbyteorder)
    extend(np.ndarray, {method.__name__: method for method in methods if not hasattr(sample, method.__name__)})
    if not hasattr(sample[0], "tostring"):
        extend(np.generic, {"tostring": tostring})
