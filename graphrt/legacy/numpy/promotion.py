"""NumPy 1's rule for the dtype of mixed arithmetic, which 2.0 changed without an error (NEP 50).

Two scalars: a Python number counts as int64 or float64, so np.uint8(200) + 100 is 300, not 44.
An array and a scalar: the scalar counts as the smallest type that holds its value, so float32 / np.sqrt(2) stays
float32 and uint8 * 300 becomes uint16.
"""

from __future__ import annotations

from typing import Any

import numpy as np

NARROW_SCALARS = (np.int8, np.int16, np.int32, np.uint8, np.uint16, np.uint32, np.float16, np.float32, np.complex64)
WIDE_SCALARS = (np.int64, np.float64, np.complex128)
_PYTHON_SCALARS: dict[type, Any] = {int: np.int64, float: np.float64, complex: np.complex128}
SCALARS = frozenset({*NARROW_SCALARS, *WIDE_SCALARS, *_PYTHON_SCALARS})

_CATEGORY = {"u": 1, "i": 1, "f": 2, "c": 2}
_FLOAT32 = np.dtype(np.float32)
_ndarray = np.ndarray


def promoted(left: Any, right: Any) -> tuple[Any, Any]:
    """The operands, with scalars cast so that today's rule gives the old result."""
    left_is_array = isinstance(left, _ndarray) and left.ndim
    right_is_array = isinstance(right, _ndarray) and right.ndim
    if left_is_array:
        return left, (right if right_is_array else _beside_array(right, left.dtype))
    if right_is_array:
        return _beside_array(left, right.dtype), right
    if isinstance(left, np.generic | _ndarray):
        return left, _beside_scalar(right, left.dtype)
    if isinstance(right, np.generic | _ndarray):
        return _beside_scalar(left, right.dtype), right
    return left, right


def _beside_scalar(value: Any, dtype: np.dtype) -> Any:
    if type(value) not in _PYTHON_SCALARS or dtype.type not in NARROW_SCALARS:
        return value
    try:
        return _PYTHON_SCALARS[type(value)](value)
    except OverflowError:
        return value


def _beside_array(value: Any, dtype: np.dtype) -> Any:
    kind = type(value)
    if dtype is _FLOAT32:  # By far the commonest case.
        if kind is float or kind is np.float64:
            if -3.4e38 < value < 3.4e38:
                return float(value)
        elif kind is int and -32768 <= value <= 65535:
            return value
    if dtype.type not in NARROW_SCALARS or not (kind in SCALARS or kind is _ndarray):
        return value
    own = np.asarray(value).dtype
    if _CATEGORY.get(own.kind, 3) > _CATEGORY[dtype.kind]:
        return value
    smallest = np.min_scalar_type(value)
    if smallest.kind == "u" and dtype.kind == "i":
        smallest = np.min_scalar_type(-int(value) - 1)
    return np.promote_types(dtype, smallest).type(value)
