"""NumPy 1's rule for the dtype of mixed arithmetic, which 2.0 changed without an error (NEP 50).

Two scalars: a Python number counts as int64 or float64, so np.uint8(200) + 100 is 300, not 44.
An array and a scalar: the scalar counts as the smallest type that holds its value, so float32 / np.sqrt(2) stays
float32 and uint8 * 300 becomes uint16. A scalar of a higher kind, such as a float beside integers, keeps its type.
"""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

# Beside a Python number, each of these gave another type than it does now.
NARROW_SCALARS = (
    np.float32, np.uint8, np.int8, np.int16, np.int32, np.uint16, np.uint32, np.uint64, np.float16, np.complex64,
)
_NARROW = frozenset(NARROW_SCALARS)
_PYTHON_SCALARS: dict[type, Any] = {int: np.int64, float: np.float64, complex: np.complex128}
SCALARS = frozenset({*NARROW_SCALARS, *_PYTHON_SCALARS, *_PYTHON_SCALARS.values(), np.longlong, np.longdouble})

# These took the first loop that fits, and a signed one comes before the unsigned one of its size.
SIGNED_FIRST = frozenset({
    "floor_divide", "remainder", "fmod", "divmod", "power", "left_shift", "right_shift", "bitwise_and", "bitwise_or",
    "bitwise_xor", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor",
})

_CATEGORY = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 2}
_FLOAT32 = np.dtype(np.float32)
_ndarray, _generic = np.ndarray, np.generic


def promoted(left: Any, right: Any, signed_first: bool = False) -> tuple[Any, Any]:
    """The operands, with scalars cast so that today's rule gives the old result."""
    if isinstance(left, _ndarray) and left.ndim:
        return left, _beside_array(right, left.dtype, signed_first)
    if isinstance(right, _ndarray) and right.ndim:
        return _beside_array(left, right.dtype, signed_first), right
    if isinstance(left, (_generic, _ndarray)):
        return left, _beside_scalar(right, left.dtype)
    if isinstance(right, (_generic, _ndarray)):
        return _beside_scalar(left, right.dtype), right
    return left, right


def all_promoted(*operands: Any) -> list[Any]:
    """As `promoted`, for any number of operands. Lists count as arrays; anything else is passed on."""
    numbers = [value for value in operands if isinstance(value, (_ndarray, _generic, list, *_PYTHON_SCALARS))]
    try:
        dtype = result_type(*map(np.asarray, numbers))
    except (TypeError, ValueError, NotImplementedError):
        return list(operands)
    if dtype.kind not in "uifc" or len(numbers) < len([value for value in operands if value is not None]):
        return list(operands)
    return [dtype.type(value) if _is_scalar(value) else value for value in operands]


def result_type(*operands: Any) -> np.dtype:
    """np.result_type as it was. Operands are arrays, scalars and dtypes."""
    scalars = [np.asarray(value) for value in operands if _is_scalar(value)]
    others = [np.result_type(value) for value in operands if not _is_scalar(value)]
    kinds = [_CATEGORY.get(dtype.kind, 3) for dtype in others]
    if not others or any(_CATEGORY.get(scalar.dtype.kind, 3) > max(kinds) for scalar in scalars) or max(kinds) > 2:
        return np.result_type(*others, *(scalar.dtype for scalar in scalars))
    signed = any(dtype.kind == "i" for dtype in others) or any(s.dtype.kind == "i" and s < 0 for s in scalars)
    return functools.reduce(np.promote_types, [*others, *(smallest_type(scalar, signed) for scalar in scalars)])


def smallest_type(value: Any, signed: bool) -> np.dtype:
    smallest = np.min_scalar_type(value)
    if signed and smallest.kind == "u" and value < 2**63:
        return np.min_scalar_type(-int(value) - 1)
    return smallest


def _is_scalar(value: Any) -> bool:
    return type(value) in SCALARS or (type(value) is _ndarray and not value.ndim and value.dtype.kind in "uifc")


def _beside_scalar(value: Any, dtype: np.dtype) -> Any:
    kind = type(value)
    if kind is int and not -(2**63) <= value < 2**63:
        return np.asarray(value)  # Of uint64, or of objects.
    return _PYTHON_SCALARS[kind](value) if kind in _PYTHON_SCALARS and dtype.type in _NARROW else value


def _beside_array(value: Any, dtype: np.dtype, signed_first: bool) -> Any:
    kind = type(value)
    if dtype is _FLOAT32:  # By far the commonest case.
        if kind is float or kind is np.float64:
            if -3.4e38 < value < 3.4e38:
                return float(value)
        elif kind is int and -32768 <= value <= 65535:
            return value
    if dtype.kind not in "uifc" or not _is_scalar(value):
        return value
    own = np.asarray(value)
    if _CATEGORY.get(own.dtype.kind, 3) > _CATEGORY[dtype.kind]:
        return own if own.dtype.hasobject else value
    common = np.promote_types(dtype, smallest_type(value, dtype.kind == "i"))
    if signed_first and common != dtype and common.kind == "u":
        signed = np.promote_types(dtype, smallest_type(value, True))
        common = signed if signed.itemsize == common.itemsize and signed.kind == "i" else common
    return value if kind in _PYTHON_SCALARS and common == dtype else common.type(value)
