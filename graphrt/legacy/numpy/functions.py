"""NumPy functions that took arguments which they now refuse, or read differently."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from graphrt._patching.overlay import overlay
from graphrt.legacy.numpy import ragged, relay
from graphrt.legacy.numpy.promotion import promoted

_Function = Callable[..., Any]


class _OldFunction:
    """Calls the old behaviour; in all else (pickles, equality, ufunc methods) it is the real function."""

    __slots__ = ("__call__", "__wrapped__", "_name")
    __call__: _Function

    def __init__(self, name: str, adapt: Callable[[_Function], _Function]) -> None:
        self._name = name
        self.__wrapped__ = vars(np)[name]
        self.__call__ = adapt(self.__wrapped__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__wrapped__) if isinstance(self.__wrapped__, np.ufunc) else type(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (np, self._name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def _constructor(real: _Function) -> _Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        if kwargs and kwargs.get("copy", True) in (False, 0) and not np.__version__.startswith("1."):
            kwargs["copy"] = None  # False meant "only if needed"; it now means "never".
        try:
            return real(*args, **kwargs)
        except ragged.ERRORS as error:
            if not args:
                raise
            value = ragged.converted(args[0], args[1] if len(args) > 1 else kwargs.get("dtype"), error)
        return real(value, *args[1:], **kwargs)

    return call


def _takes_ragged(real: _Function) -> _Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return real(*args, **kwargs)
        except ragged.ERRORS as error:
            if not ragged.was_accepted(error):
                raise
        return real(*map(ragged.as_array, args), **{key: ragged.as_array(value) for key, value in kwargs.items()})

    return call


def _saves_ragged(real: _Function) -> _Function:
    # Converted first: a failed attempt would already have written to an open file.
    def call(file: Any, *args: Any, **kwargs: Any) -> Any:
        return real(file, *map(ragged.as_array, args), **{key: ragged.as_array(value) for key, value in kwargs.items()})

    return call


def _joins(real: _Function) -> _Function:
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


def _binary(real: _Function) -> _Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) < 2:
            return real(*args, **kwargs)
        return real(*promoted(args[0], args[1]), *args[2:], **kwargs)

    return call


def _clip(real: _Function) -> _Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        value = args[0] if args else kwargs.get("a")
        if getattr(value, "itemsize", 8) >= 8:
            return real(*args, **kwargs)
        bounds = {key: promoted(value, kwargs[key])[1] for key in ("a_min", "a_max") if key in kwargs}
        return real(*args[:1], *(promoted(value, bound)[1] for bound in args[1:3]), *args[3:], **kwargs | bounds)

    return call


def _where(real: _Function) -> _Function:
    return lambda condition, *values: real(condition, *(promoted(*values) if len(values) == 2 else values))


def _reshape(real: _Function) -> _Function:
    tolerant = _takes_ragged(real)

    def call(a: Any, newshape: Any = None, order: str = "C", **kwargs: Any) -> Any:
        return tolerant(a, kwargs.pop("shape", newshape), order=order, **kwargs)

    return call


def _linspace(real: _Function) -> _Function:
    def call(start: Any, stop: Any, num: Any = 50, *args: Any, **kwargs: Any) -> Any:
        # The result was float64 whatever the ends were.
        start, stop = (np.float64(end) if isinstance(end, np.float32 | np.float16) else end for end in (start, stop))
        return real(start, stop, int(num), *args, **kwargs)

    return call


def _fromstring(real: _Function) -> _Function:
    def call(string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
        if sep:
            return real(string, dtype, count, sep=sep)
        return np.frombuffer(string.encode() if isinstance(string, str) else string, dtype, count).copy()

    return call


def _histogram(real: _Function) -> _Function:
    def call(*args: Any, normed: bool | None = None, **kwargs: Any) -> Any:
        return real(*args, **({} if normed is None else {"density": normed}) | kwargs)

    return call


def _unique(real: _Function) -> _Function:
    def call(ar: Any, return_index: bool = False, return_inverse: bool = False, *args: Any, **kwargs: Any) -> Any:
        result = real(ragged.as_array(ar), return_index, return_inverse, *args, **kwargs)
        if not return_inverse:
            return result
        return tuple(part.ravel() if at == 1 + bool(return_index) else part for at, part in enumerate(result))

    return call


def _nonzero(real: _Function) -> _Function:
    return lambda a: real(np.atleast_1d(a))


def _gives_floats(real: _Function) -> _Function:
    """floor, ceil and trunc of integers gave floats."""

    def call(x: Any, *args: Any, **kwargs: Any) -> Any:
        result = real(x, *args, **kwargs)
        integers = isinstance(result, np.ndarray | np.generic) and result.dtype.kind in "biu"
        return result.astype(np.promote_types(result.dtype, np.float16)) if integers else result

    return call


def _issubdtype(real: _Function) -> _Function:
    """Python's float and int stood for their whole family."""
    families: dict[Any, Any] = {float: np.floating, int: np.signedinteger, complex: np.complexfloating}
    return lambda arg1, arg2: real(arg1, families.get(arg2, arg2) if isinstance(arg2, type) else arg2)


def _solve(real: _Function) -> _Function:
    """A `b` with one dimension fewer than `a` was a stack of vectors."""

    def call(a: Any, b: Any) -> Any:
        return real(a, np.expand_dims(b, -1))[..., 0] if 1 < np.ndim(b) == np.ndim(a) - 1 else real(a, b)

    return call


def _set_printoptions(real: _Function) -> _Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        if str(kwargs.get("threshold")) == "nan":
            kwargs["threshold"] = sys.maxsize
        return real(*args, **kwargs)

    return call


ADAPTERS: dict[str, Callable[[_Function], _Function]] = {
    name: adapter
    for adapter, functions in {
        _constructor: "array asarray asanyarray ascontiguousarray",
        _takes_ragged: "append argmax argmin array_equal array_split atleast_1d atleast_2d average copy cumsum delete "
        "empty_like expand_dims flip insert max amax mean min amin ndim ones_like prod ravel repeat roll shape size "
        "median sort split squeeze std sum swapaxes take tile transpose var zeros_like",
        _saves_ragged: "save savez savez_compressed",
        _joins: "column_stack concatenate dstack hstack stack vstack",
        _binary: "add subtract multiply divide true_divide floor_divide mod power maximum minimum left_shift",
        _histogram: "histogram histogram2d histogramdd",
        _gives_floats: "ceil floor trunc",
        _issubdtype: "issubdtype",
        _clip: "clip",
        _fromstring: "fromstring",
        _linspace: "linspace",
        _nonzero: "nonzero",
        _reshape: "reshape",
        _set_printoptions: "set_printoptions",
        _unique: "unique",
        _where: "where",
    }.items()
    for name in functions.split()
}


def install() -> None:
    for name, adapter in ADAPTERS.items():
        overlay(np, name, functools.partial(_OldFunction, name, adapter))
    overlay(np.linalg, "solve", lambda: _solve(np.linalg.solve))
    relay.warnings_from(__name__, __file__)
