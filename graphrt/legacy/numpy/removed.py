"""Removed NumPy names that have no exact successor."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

NINF = -np.inf
NZERO = -0.0
PZERO = 0.0
RankWarning = getattr(np.exceptions, "RankWarning", None) or vars(np)["RankWarning"]

sctypes: dict[str, list[type]] = {
    "int": [np.int8, np.int16, np.int32, np.int64],
    "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
    "float": [np.float16, np.float32, np.float64, np.longdouble],
    "complex": [np.complex64, np.complex128, np.clongdouble],
    "others": [bool, object, bytes, str, np.void],
}


class _Casts:
    def __getitem__(self, dtype: Any) -> Callable[[Any], np.ndarray]:
        return lambda value: np.asarray(value).astype(dtype)


cast = _Casts()


def sctype2char(sctype: Any) -> str:
    return np.dtype(obj2sctype(sctype)).char


def maximum_sctype(t: Any) -> Any:
    own = obj2sctype(t)
    return next((family[-1] for name, family in sctypes.items() if name != "others" and own in family), own or t)


def alen(a: Any) -> int:
    return len(np.atleast_1d(a))


def asfarray(a: Any, dtype: Any = np.float64) -> np.ndarray:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def asscalar(a: Any) -> Any:
    return a.item()


def msort(a: Any) -> np.ndarray:
    return np.sort(a, axis=0)


def find_common_type(array_types: Sequence[Any], scalar_types: Sequence[Any]) -> np.dtype | None:
    arrays, scalars = (
        functools.reduce(np.promote_types, map(np.dtype, types)) if len(types) else None
        for types in (array_types, scalar_types)
    )
    if arrays is None or scalars is None:
        return scalars if arrays is None else arrays
    kinds = "buifcSUVO"
    return np.promote_types(arrays, scalars) if kinds.find(scalars.kind) > kinds.find(arrays.kind) else arrays


def obj2sctype(rep: Any, default: Any = None) -> Any:
    if issubclass_(rep, np.generic):
        return rep
    try:
        return np.dtype(rep.dtype if isinstance(rep, np.ndarray) else rep).type
    except (TypeError, ValueError):
        return default


def issctype(rep: Any) -> bool:
    return isinstance(rep, type | np.dtype) and obj2sctype(rep) not in (None, np.object_)


def issubclass_(arg1: Any, arg2: Any) -> bool:
    return isinstance(arg1, type) and issubclass(arg1, arg2)


def issubsctype(arg1: Any, arg2: Any) -> bool:
    return issubclass(obj2sctype(arg1), obj2sctype(arg2))
