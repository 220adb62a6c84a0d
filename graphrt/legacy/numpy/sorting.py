"""The order in which NumPy 1.18 left equal items, and the items around a partition.

Today's NumPy sorts numbers of 32 and 64 bits with vector instructions, which leave another order. It still has the old
algorithm for complex numbers, so the values are sorted as those.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from graphrt.legacy.numpy.arguments import Function


def argsort(real: Function) -> Function:
    """Leaves equal items in NumPy 1.18's order."""

    def call(a: Any, axis: Any = -1, kind: str | None = None, *args: Any, **kwargs: Any) -> Any:
        if isinstance(a, list | tuple):
            a = np.asarray(a)
        order = real(a, axis, kind, *args, **kwargs)
        if not _is_vectorised(a) or kind not in (None, "quicksort") or kwargs.get("stable"):
            return order
        if a.ndim == 1:
            values = a[order]
            if (values[1:] > values[:-1]).all():  # No two are equal, so there is only one order.
                return order
        return real(_for_old_algorithm(a), axis, kind)

    return call


def argpartition(real: Function) -> Function:
    """Leaves the items in NumPy 1.18's order."""

    def call(a: Any, *args: Any, **kwargs: Any) -> Any:
        a = np.asarray(a) if isinstance(a, list | tuple) else a
        return real(_for_old_algorithm(a) if _is_vectorised(a) else a, *args, **kwargs)

    return call


def partition(real: Function) -> Function:
    """Leaves the items in NumPy 1.18's order."""
    in_place = hasattr(real, "__objclass__")  # The method, not the function.

    def call(a: Any, *args: Any, **kwargs: Any) -> Any:
        a = np.asarray(a) if isinstance(a, list | tuple) else a
        if not _is_vectorised(a):
            return real(a, *args, **kwargs)
        axis = args[1] if len(args) > 1 else kwargs.get("axis", -1)
        result = np.take_along_axis(a, _for_old_algorithm(a).argpartition(*args, **kwargs), axis)
        if not in_place:
            return result
        a[...] = result
        return None

    return call


def _is_vectorised(a: Any) -> bool:
    return type(a) is np.ndarray and a.size > 1 and a.dtype.kind in "iuf" and 2 <= a.itemsize <= 8


def _for_old_algorithm(a: np.ndarray) -> np.ndarray:
    if a.dtype.kind == "f" or max(-int(a.min()), int(a.max())) <= 2**53:
        return a.astype(np.complex128)
    # Too large for a double, so each is split into two parts that compare in the same order.
    return (a >> 32) + 1j * (a & 0xFFFFFFFF)
