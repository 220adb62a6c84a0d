"""Adapters for NumPy functions that took arguments which they now refuse, or read differently."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from graphrt._patching.callers import called_by_old_code
from graphrt.legacy.numpy import ragged

Function = Callable[..., Any]
_IS_NUMPY_1 = np.__version__.startswith("1.")


def constructor(real: Function) -> Function:
    """Takes ragged sequences, integers out of range, old dtypes, and copy=False for "only if needed"."""
    with_dtype = takes_dtype(real)

    def call(*args: Any, **kwargs: Any) -> Any:
        if kwargs and kwargs.get("copy", True) in (False, 0) and not _IS_NUMPY_1:
            kwargs["copy"] = None
        # Replay buffers call this for every item, so the usual call takes no further step.
        make = with_dtype if len(args) > 1 or "dtype" in kwargs else real
        try:
            return make(*args, **kwargs)
        except ragged.ERRORS as error:
            if not args:
                raise
            value = ragged.converted(args[0], old_dtype(args[1] if len(args) > 1 else kwargs.get("dtype")), error)
        return make(value, *args[1:], **kwargs)

    return call


def takes_dtype(real: Function) -> Function:
    """In a dtype, a field of shape 1 is a scalar."""

    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > 1 and type(args[1]) in (list, tuple):
            args = (args[0], old_dtype(args[1]), *args[2:])
        elif kwargs and type(kwargs.get("dtype")) in (list, tuple):
            kwargs["dtype"] = old_dtype(kwargs["dtype"])
        return real(*args, **kwargs)

    return call


def old_dtype(spec: Any) -> Any:
    if type(spec) is list:
        return [(field[0], old_dtype(field[1] if len(field) == 2 else tuple(field[1:]))) for field in spec]
    if type(spec) is tuple and len(spec) == 2:
        base = old_dtype(spec[0])
        # For strings, the number is their length.
        return base if type(spec[1]) is int and spec[1] == 1 and np.dtype(base).itemsize else (base, spec[1])
    return spec


def makes_dtype(call: Function) -> Function:
    """In a dtype, a field of shape 1 is a scalar. (Old code only.)"""
    old = takes_dtype(call)
    return lambda *args, **kwargs: (old if called_by_old_code() else call)(*args, **kwargs)


def takes_ragged(real: Function) -> Function:
    """Takes a ragged sequence, or one of graph tensors, as an array of objects."""

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return real(*args, **kwargs)
        except ragged.ERRORS as error:
            if not ragged.was_accepted(error):
                raise
        return real(*map(ragged.as_array, args), **{key: ragged.as_array(value) for key, value in kwargs.items()})

    return call


def saves_ragged(real: Function) -> Function:
    """Saves a ragged sequence as an array of objects."""
    # Converted first: a failed attempt would already have written to an open file.
    def call(file: Any, *args: Any, **kwargs: Any) -> Any:
        return real(file, *map(ragged.as_array, args), **{key: ragged.as_array(value) for key, value in kwargs.items()})

    return call


def joins(real: Function) -> Function:
    """Takes any iterable, of ragged sequences too."""

    def call(*args: Any, **kwargs: Any) -> Any:
        if not args:
            return real(**kwargs)
        arrays = args[0] if hasattr(args[0], "__getitem__") else list(args[0])
        try:
            return real(arrays, *args[1:], **kwargs)
        except ragged.ERRORS as error:
            if not ragged.was_accepted(error):
                raise
        return real([ragged.as_array(array) for array in arrays], *args[1:], **kwargs)

    return call


def reshape(real: Function) -> Function:
    """Takes newshape=."""
    tolerant = takes_ragged(real)

    def call(a: Any, newshape: Any = None, order: str = "C", **kwargs: Any) -> Any:
        return tolerant(a, kwargs.pop("shape", newshape), order=order, **kwargs)

    return call


def fromstring(real: Function) -> Function:
    """Reads binary data."""

    def call(string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
        if sep:
            return real(string, dtype, count, sep=sep)
        return np.frombuffer(string.encode() if isinstance(string, str) else string, dtype, count).copy()

    return call


def histogram(real: Function) -> Function:
    """Takes normed=."""

    def call(*args: Any, normed: bool | None = None, **kwargs: Any) -> Any:
        return real(*args, **({} if normed is None else {"density": normed}) | kwargs)

    return call


def takes_scalar(real: Function) -> Function:
    """Takes a scalar as an array of one."""
    return lambda a, *args: real(a, *args) if args else real(np.atleast_1d(a))


def wraps_integers(real: Function) -> Function:
    """An integer that does not fit the array wraps around."""

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return real(*args, **kwargs)
        except OverflowError as error:
            if "out of bounds" not in str(error):
                raise
        if real.__name__ == "copyto":
            kwargs["casting"] = "unsafe"
        # Only an array is cast without a check. The values are the last argument, before any dtype or axis.
        at = {"put": 2, "insert": 2, "putmask": 2}.get(real.__name__, 1)
        for key in {"fill_value", "values", "v", "src"} & kwargs.keys():
            kwargs[key] = np.asarray(kwargs[key])
        if real.__name__ == "fill":
            return real(args[0], np.asarray(args[1]).astype(args[0].dtype))
        if real.__name__ in ("put", "insert", "putmask") and len(args) > at:
            return real(*args[:at], np.asarray(args[at]).astype(np.asarray(args[0]).dtype), *args[at + 1:], **kwargs)
        return real(*args[:at], *map(np.asarray, args[at:at + 1]), *args[at + 1:], **kwargs)

    return call


def takes_float_indices(real: Function) -> Function:
    """Indices may be floats, and booleans count as 0 and 1."""

    def call(arr: Any, obj: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(obj, slice | int) and np.asarray(obj).dtype.kind in "bf":
            obj = np.asarray(obj).astype(np.intp)
        return real(arr, obj, *args, **kwargs)

    return call


def ignores_indices_out_of_range(real: Function) -> Function:
    """Among several indices, those that are negative or too large are passed over."""

    def call(arr: Any, obj: Any, axis: int | None = None) -> Any:
        if not isinstance(obj, slice) and np.size(obj) > 1:
            obj, length = np.asarray(obj), np.size(arr, axis)
            obj = obj[(obj >= 0) & (obj < length)]
        return real(arr, obj, axis)

    return call


def reads_text(real: Function) -> Function:
    """Converters get bytes, and so do columns of text."""
    return lambda *args, **kwargs: real(*args, **{"encoding": "bytes"} | kwargs)


def issubdtype(real: Function) -> Function:
    """Python's float and int stood for their whole family."""
    families: dict[Any, Any] = {float: np.floating, int: np.signedinteger, complex: np.complexfloating}
    return lambda arg1, arg2: real(arg1, families.get(arg2, arg2) if isinstance(arg2, type) else arg2)


def solve(real: Function) -> Function:
    """A `b` with one dimension fewer than `a` was a stack of vectors."""

    def call(a: Any, b: Any) -> Any:
        return real(a, np.expand_dims(b, -1))[..., 0] if 1 < np.ndim(b) == np.ndim(a) - 1 else real(a, b)

    return call


def set_printoptions(real: Function) -> Function:
    """Takes threshold=nan for "all"."""

    def call(*args: Any, **kwargs: Any) -> Any:
        if str(kwargs.get("threshold")) == "nan":
            kwargs["threshold"] = sys.maxsize
        return real(*args, **kwargs)

    return call
