"""Puts the old promotion, comparison and truth rules on NumPy's operators, for old code only."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from graphrt._patching.callers import called_by_old_code
from graphrt._patching.patches import patch
from graphrt.legacy.numpy import ragged, relay
from graphrt.legacy.numpy.promotion import NARROW_SCALARS, SCALARS, SIGNED_FIRST, promoted

# In the order that _gates.c expects.
TYPES = (np.ndarray, np.float64, np.int64, *NARROW_SCALARS)

_ARITHMETIC = (
    "add", "sub", "mul", "truediv", "floordiv", "mod", "divmod", "pow", "lshift", "rshift", "and", "or", "xor",
)
_ORDER = ("lt", "le", "gt", "ge")
_PYTHON_NUMBERS = (int, float, complex)
_SHORT_INTEGERS = (np.int8, np.uint8, np.int16, np.uint16)
# There a scalar passes what it cannot do itself to the array's slot, which would lead back to the scalar's method.
_ASKS_THE_ARRAY = np.__version__.startswith("2.0.")
_ndarray = np.ndarray
_Method = Callable[..., Any]


def install() -> None:
    changes: list[tuple[type, str, Callable[[_Method, str], _Method]]] = []
    if np.__version__.startswith("1."):  # It still promotes the old way, but divides short integers in float64.
        changes += [(scalar, "__truediv__", _for_scalar) for scalar in _SHORT_INTEGERS]
    else:
        changes += [(_ndarray, name, _for_array) for name in _methods(("", "r", "i"), _ORDER)]
        for scalar in TYPES[1:]:
            comparisons = (*_ORDER, "eq", "ne") if scalar in (np.float16, np.float32, np.float64, np.int64) else ()
            changes += [(scalar, name, _for_scalar) for name in _methods(("", "r"), comparisons)]
    changes += [(_ndarray, "__eq__", _equality), (_ndarray, "__ne__", _equality), (_ndarray, "__bool__", _truth)]
    # Read every original first: the types inherit from each other.
    methods = [(cls, name, wrap, getattr(cls, name)) for cls, name, wrap in changes if hasattr(cls, name)]
    for cls, name, wrap, original in methods:
        patch(cls, name, wrap(original, name), why=f"{wrap.__doc__} (Old code only.)")
    relay.warnings_from(__name__, __file__)


def _methods(prefixes: tuple[str, ...], comparisons: tuple[str, ...]) -> list[str]:
    stems = [*(prefix + stem for prefix in prefixes for stem in _ARITHMETIC), *comparisons]
    return [f"__{stem}__" for stem in stems]


def _stem(name: str) -> str:
    return name[3:-2] if name[2] in "ri" and name[3:-2] in _ARITHMETIC else name[2:-2]


def _for_array(original: _Method, name: str) -> _Method:
    """An array beside a scalar gives NumPy 1's dtype, and a ragged list is an array of objects."""
    in_place, signed = name.startswith("__i"), _stem(name) in SIGNED_FIRST

    def method(self: Any, other: Any, modulus: Any = None) -> Any:
        if modulus is not None:
            return original(self, other, modulus)
        kind = type(other)
        if kind in SCALARS or (kind is _ndarray and not (other.ndim and self.ndim)):
            if called_by_old_code():
                if name == "__pow__" and not self.ndim and _kept_the_dtype(self, other):
                    return original(self, np.asarray(other).item())
                mine, other = promoted(self, other, signed)
                if mine is not self and not in_place:
                    self = np.asanyarray(mine)
        elif (kind is list or kind is tuple) and called_by_old_code():
            other = ragged.as_array(other)
        return original(self, other)

    return method


def _kept_the_dtype(base: np.ndarray, exponent: Any) -> bool:
    """Simple powers had functions of their own, such as square and sqrt."""
    kind = np.asarray(exponent).dtype.kind
    if np.ndim(exponent) or kind not in "iuf":
        return False
    return exponent in (-1, 0, 0.5, 1, 2) if base.dtype.kind in "fc" else kind != "f" and exponent == 2


def _for_scalar(original: _Method, name: str) -> _Method:
    """A NumPy scalar beside a Python number or an array gives NumPy 1's dtype."""
    stem = _stem(name)
    reflected, signed = name == f"__r{stem}__", stem in SIGNED_FIRST
    # The original would hand over to the wider operand, and Python would then ask the unconverted one.
    apply = divmod if stem == "divmod" else getattr(operator, f"__{stem}__")

    def method(self: Any, other: Any, modulus: Any = None) -> Any:
        if modulus is not None:
            return original(self, other, modulus)
        if (type(other) in _PYTHON_NUMBERS or isinstance(other, _ndarray)) and called_by_old_code():
            mine, theirs = promoted(self, other, signed)
            if mine is not self or theirs is not other:
                return apply(theirs, mine) if reflected else apply(mine, theirs)
        if name == "__truediv__" and _divided_as_float32(type(self), type(other)) and called_by_old_code():
            return np.float32(self) / np.float32(other)
        if _ASKS_THE_ARRAY and type(other) is not type(self) and not (stem == "mul" and isinstance(other, Sequence)):
            dtype = np.result_type(self, other) if isinstance(other, np.number) else None
            return getattr(np.asarray(self, dtype), name)(other)
        return original(self, other)

    return method


def _divided_as_float32(left: type, right: type) -> bool:
    return left in _SHORT_INTEGERS and right in _SHORT_INTEGERS and np.can_cast(right, left)


def _equality(original: _Method, name: str) -> _Method:
    """`state == "terminal"` and `batch == []` give one bool, and a scalar is compared in the array's dtype."""
    unequal = name == "__ne__"

    def method(self: Any, other: Any) -> Any:
        kind = type(other)
        if kind is str and self.dtype.kind in "biufc" and called_by_old_code():
            return unequal
        if (kind in SCALARS or (kind is _ndarray and not (other.ndim and self.ndim))) and called_by_old_code():
            mine, other = promoted(self, other)
            self = np.asanyarray(mine)
        try:
            return original(self, other)
        except ValueError as error:
            if ("broadcast" in str(error) or "inhomogeneous" in str(error)) and called_by_old_code():
                return unequal
            raise

    return method


def _truth(original: _Method, name: str) -> _Method:
    """An empty array is false."""

    def __bool__(self: np.ndarray) -> bool:
        return False if not self.size and called_by_old_code() else original(self)

    return __bool__
