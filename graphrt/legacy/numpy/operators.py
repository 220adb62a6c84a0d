"""Puts the old promotion, comparison and truth rules on NumPy's operators, for old code only."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from graphrt._patching.builtin_types import extend
from graphrt._patching.callers import called_by_old_code
from graphrt.legacy.numpy import relay
from graphrt.legacy.numpy.promotion import NARROW_SCALARS, SCALARS, promoted

_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor")
_ORDER = ("lt", "le", "gt", "ge", "eq", "ne")
_ndarray = np.ndarray
_Method = Callable[..., Any]


def install() -> None:
    if np.__version__.startswith("1."):
        extend(_ndarray, _comparisons())
    else:
        # Read every original first: the types inherit from each other.
        patches = {
            _ndarray: _wrap(_ndarray, ("", "r", "i"), _for_array) | _comparisons() | {"__bool__": _truth()},
            **{scalar: _wrap(scalar, ("", "r"), _for_narrow_scalar) for scalar in NARROW_SCALARS},
            np.float32: _wrap(np.float32, ("", "r"), _for_narrow_scalar) | _wrap_order(np.float32, _for_narrow_scalar),
            **{scalar: _wrap(scalar, ("",), _for_wide_scalar) for scalar in (np.int64, np.float64)},
        }
        for cls, methods in patches.items():
            extend(cls, methods)
    relay.warnings_from(__name__, __file__)


def _wrap(cls: type, prefixes: tuple[str, ...], wrapper: Callable[[_Method, str], _Method]) -> dict[str, _Method]:
    method_names = [f"__{prefix}{stem}__" for prefix in prefixes for stem in _OPERATORS]
    return {name: wrapper(getattr(cls, name), name) for name in method_names if hasattr(cls, name)}


def _wrap_order(cls: type, wrapper: Callable[[_Method, str], _Method]) -> dict[str, _Method]:
    return {f"__{stem}__": wrapper(getattr(cls, f"__{stem}__"), f"__{stem}__") for stem in _ORDER}


# These run for every operation in the process, so each begins with the cheapest test that rules a change out.


def _for_array(original: _Method, name: str) -> _Method:
    in_place = name.startswith("__i")

    def method(self: Any, other: Any, modulus: Any = None) -> Any:
        kind = type(other)
        if kind is _ndarray:
            if not (other.ndim and self.ndim) and called_by_old_code():
                mine, other = promoted(self, other)
                self = self if in_place else np.asanyarray(mine)
        elif kind in SCALARS and self.itemsize < 8 and called_by_old_code():
            other = promoted(self, other)[1]
        return original(self, other) if modulus is None else original(self, other, modulus)

    return method


def _for_narrow_scalar(original: _Method, name: str) -> _Method:
    reflected = name[2:-2] not in _OPERATORS + _ORDER
    # The original would hand over to the wider operand, and Python would then ask the unconverted one.
    apply = getattr(operator, f"__{name[3:]}" if reflected else name)

    def method(self: Any, other: Any, modulus: Any = None) -> Any:
        if modulus is not None:
            return original(self, other, modulus)
        kind = type(other)
        if (kind is float or kind is int or kind is complex or kind is _ndarray) and called_by_old_code():
            self, other = promoted(self, other)
            return apply(other, self) if reflected else apply(self, other)
        return original(self, other)

    return method


def _for_wide_scalar(original: _Method, name: str) -> _Method:
    apply = getattr(operator, name)

    def method(self: Any, other: Any, modulus: Any = None) -> Any:
        if type(other) is _ndarray and other.itemsize < 8 and called_by_old_code():
            return apply(*promoted(self, other))
        return original(self, other) if modulus is None else original(self, other, modulus)

    return method


def _comparisons() -> dict[str, _Method]:
    """`state == "terminal"` and `batch == []` gave one bool, where they now give an array or an error."""

    def compare(original: _Method, unequal: bool) -> _Method:
        def method(self: Any, other: Any) -> Any:
            if type(other) is str and self.dtype.kind in "biufc" and called_by_old_code():
                return unequal
            try:
                return original(self, other)
            except ValueError as error:
                if ("broadcast" in str(error) or "inhomogeneous" in str(error)) and called_by_old_code():
                    return unequal
                raise

        return method

    return {"__eq__": compare(_ndarray.__eq__, False), "__ne__": compare(_ndarray.__ne__, True)}


def _truth() -> _Method:
    original = _ndarray.__bool__

    def __bool__(self: Any) -> bool:
        return False if not self.size and called_by_old_code() else original(self)

    return __bool__
