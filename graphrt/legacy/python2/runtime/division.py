"""Python 2's `/`, which floors for integers: Python's, NumPy's and TensorFlow's."""

from __future__ import annotations

import datetime
import sys
from typing import Any

_NUMERIC: set[type] = {int, float, bool}  # The types that have a short way.


def add_numpy(numpy: Any) -> None:
    _NUMERIC.update((numpy.ndarray, numpy.float64, numpy.float32, numpy.int64, numpy.int32))


def divide(left: Any, right: Any) -> Any:
    first, second = type(left), type(right)
    if first is int and second is int:
        return left // right
    if first in _NUMERIC and second in _NUMERIC and (_is_float(left) or _is_float(right)):
        return left / right
    attempts = [(left, "__div__", right), (right, "__rdiv__", left)]
    for owner, name, other in reversed(attempts) if second is not first and issubclass(second, first) else attempts:
        # Tensors still have these, as do the user's classes.
        if _has(owner, name) and not _numpy_goes_first(left, owner):
            result = getattr(owner, name)(other)
            if result is not NotImplemented:
                return result
    if _holds_objects(left) or _holds_objects(right):
        return sys.modules["numpy"].frompyfunc(divide, 2, 1)(left, right)
    return left // right if are_whole(left, right) else left / right


def divide_in_place(left: Any, right: Any) -> Any:
    if type(left) in _NUMERIC and type(right) in _NUMERIC and _is_float(left):
        left /= right
        return left
    if _has(left, "__idiv__"):
        result = left.__idiv__(right)
        return divide(left, right) if result is NotImplemented else result
    if not hasattr(type(left), "__itruediv__") or _has(left, "__div__"):
        return divide(left, right)
    if _holds_objects(left):
        left[...] = divide(left, right)
    elif are_whole(left, right):
        left //= right
    else:
        left /= right
    return left


def are_whole(left: Any, right: Any) -> bool:
    if isinstance(left, int | datetime.timedelta) and isinstance(right, int):
        return True
    numpy = sys.modules.get("numpy")
    if numpy is None or not any(isinstance(value, numpy.ndarray | numpy.generic) for value in (left, right)):
        return False
    dtypes = []
    for value in (left, right):
        if isinstance(value, list | tuple | range):
            value = numpy.asarray(value)
        if isinstance(value, numpy.ndarray | numpy.generic):
            dtypes.append(value.dtype)
        elif not isinstance(value, int):
            return False
    return all(dtype.kind in "iub" for dtype in dtypes) and numpy.result_type(*dtypes).kind != "f"


def _is_float(value: Any) -> bool:
    return type(value) is float or hasattr(value, "dtype") and value.dtype.kind == "f"


def _has(value: object, method: str) -> bool:
    """Masked arrays kept theirs until NumPy 2.3, but with Python 3's meaning."""
    return hasattr(type(value), method) and not type(value).__module__.startswith("numpy")


def _holds_objects(value: Any) -> bool:
    return type(value).__name__ == "ndarray" and value.dtype.kind == "O"


def _numpy_goes_first(left: Any, owner: Any) -> bool:
    """An array on the left divides element by element, unless the other operand outranks arrays."""
    outranks = hasattr(owner, "__array_priority__") or getattr(owner, "__array_ufunc__", True) is None
    return owner is not left and type(left).__name__ == "ndarray" and not outranks


class Holder:
    """Stands for `owner` in `owner.name /= x` and `owner[index] /= x`, so that each part is evaluated once."""

    def __init__(self, owner: object) -> None:
        object.__setattr__(self, "owner", owner)

    def __getattribute__(self, name: str) -> _Dividend:
        return _Dividend(getattr(_owner(self), name))

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_owner(self), name, value)

    def __getitem__(self, index: object) -> _Dividend:
        return _Dividend(_owner(self)[index])

    def __setitem__(self, index: object, value: object) -> None:
        _owner(self)[index] = value


def _owner(holder: Holder) -> Any:
    return object.__getattribute__(holder, "owner")


class _Dividend:
    def __init__(self, value: object) -> None:
        self._value = value

    def __itruediv__(self, divisor: object) -> Any:
        return divide_in_place(self._value, divisor)
