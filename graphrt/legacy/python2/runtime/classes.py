"""Gives a class that Python 2 code defines the special methods that Python 3 looks for."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from graphrt.legacy.python2.runtime.strings import as_text

_RENAMED = {"next": "__next__", "__nonzero__": "__bool__", "__long__": "__int__"}
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


def adapt(cls: Any) -> Any:
    if not isinstance(cls, type):
        return cls
    own: dict[str, Any] = dict(vars(cls))
    added = {
        new: _calling(own[old], bool if new == "__bool__" else None)
        for old, new in _RENAMED.items() if isinstance(own.get(old), FunctionType) and new not in own
    }
    for name in ("__str__", "__repr__"):
        if isinstance(own.get(name), FunctionType):
            added[name] = _calling(own[name], as_text)
    if "__cmp__" in own:
        added |= {
            f"__{name}__": _from_cmp(getattr(operator, name)) for name in _COMPARISONS if f"__{name}__" not in own
        }
    if "__hash__" not in own and "__cmp__" in own or "__eq__" in own and own.get("__hash__") is None:
        added["__hash__"] = next(vars(base)["__hash__"] for base in cls.__mro__[1:] if "__hash__" in vars(base))
    if "__getslice__" in own:
        added["__getitem__"] = _slicing(own["__getslice__"], getattr(cls, "__getitem__", None))
    for name, value in added.items():
        setattr(cls, name, value)
    return cls


def _calling(function: Callable[[object], object], convert: Callable[[object], object] | None) -> object:
    return function if convert is None else lambda self: convert(function(self))


def _from_cmp(test: Callable[[int, int], bool]) -> Callable[[Any, object], bool]:
    def compare(self: Any, other: object) -> bool:
        result = self.__cmp__(other)
        return result if result is NotImplemented else test(result, 0)

    return compare


def _slicing(get_slice: Callable[..., object], get_item: Any) -> Callable[[Any, object], object]:
    def __getitem__(self: Any, index: object) -> object:
        if isinstance(index, slice) and index.step is None:
            bounds = (index.start or 0, sys.maxsize if index.stop is None else index.stop)
            return get_slice(self, *(bound + len(self) if bound < 0 else bound for bound in bounds))
        return get_item(self, index)

    return __getitem__
