"""Python 2 could order any two values: None first, then numbers, then the rest by the name of their type."""

from __future__ import annotations

import functools
import numbers
import operator
import sys
from collections.abc import Callable, Iterable
from typing import Any

from graphrt.legacy.python2.runtime.strings import as_bytes


def cmp(left: Any, right: Any) -> int:
    if hasattr(type(left), "__cmp__") and (result := left.__cmp__(right)) is not NotImplemented:
        return (result > 0) - (result < 0)
    try:
        return 0 if left is right or left == right else -1 if left < right else 1
    except TypeError as error:
        return _order_anyway(left, right, error)


def _order_anyway(left: Any, right: Any, error: TypeError) -> int:
    if "not supported between instances" not in str(error):
        raise error
    if any(type(value).__name__ == "ndarray" or isinstance(value, complex) for value in (left, right)):
        raise error
    if isinstance(left, str | bytes) and isinstance(right, str | bytes):
        return cmp(as_bytes(left), as_bytes(right))
    if any(isinstance(left, kind) and isinstance(right, kind) for kind in (list, tuple)):
        return next(filter(None, map(cmp, left, right)), 0) or cmp(len(left), len(right))
    if isinstance(left, dict) and isinstance(right, dict):
        return cmp(len(left), len(right)) or cmp(_first_difference(left, right), _first_difference(right, left))
    return cmp(_rank(left), _rank(right)) or cmp(id(left), id(right))


def _first_difference(mine: dict[Any, Any], other: dict[Any, Any]) -> list[Any]:
    return sort([item for item in mine.items() if item[0] not in other or other[item[0]] != item[1]])[:1]


def _rank(value: object) -> tuple[int, str]:
    if value is None or isinstance(value, numbers.Number):
        return int(value is not None), ""
    return 2, "str" if isinstance(value, str | bytes) else type(value).__name__


def _compare_anyway(test: Callable[[int, int], bool], left: Any, right: Any, error: TypeError) -> Any:
    for array, other, order in ((left, right, 1), (right, left, -1)):
        if type(array).__name__ == "ndarray" and other is None:
            return sys.modules["numpy"].full(array.shape, test(order, 0))[()]
    return test(_order_anyway(left, right, error), 0)


# Spelled out, since every comparison of a program comes through here.
def less(left: Any, right: Any) -> Any:
    try:
        return left < right
    except TypeError as error:
        return _compare_anyway(operator.lt, left, right, error)


def at_most(left: Any, right: Any) -> Any:
    try:
        return left <= right
    except TypeError as error:
        return _compare_anyway(operator.le, left, right, error)


def greater(left: Any, right: Any) -> Any:
    try:
        return left > right
    except TypeError as error:
        return _compare_anyway(operator.gt, left, right, error)


def at_least(left: Any, right: Any) -> Any:
    try:
        return left >= right
    except TypeError as error:
        return _compare_anyway(operator.ge, left, right, error)


class Ordered:
    """A value in a chain such as a < b < c, or a sort's key."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __lt__(self, other: Ordered) -> Any:
        return less(self.value, other.value)

    def __le__(self, other: Ordered) -> Any:
        return at_most(self.value, other.value)

    def __gt__(self, other: Ordered) -> Any:
        return greater(self.value, other.value)

    def __ge__(self, other: Ordered) -> Any:
        return at_least(self.value, other.value)


def sort(
    iterable: Iterable[Any], cmp: Callable[[Any, Any], int] | None = None, key: Callable[[Any], Any] | None = None,
    reverse: object = False,
) -> list[Any]:
    items = list(iterable)
    keys = items if key is None else [key(item) for item in items]  # Once each: a key may draw random numbers.
    places = range(len(items))
    if cmp is not None:
        keys = list(map(functools.cmp_to_key(cmp), keys))
    try:
        order = sorted(places, key=keys.__getitem__, reverse=bool(reverse))
    except TypeError:
        if cmp is not None:
            raise
        order = sorted(places, key=lambda place: Ordered(keys[place]), reverse=bool(reverse))
    return [items[place] for place in order]


def sort_in_place(items: list[Any], *arguments: Any, **keywords: Any) -> None:
    list.__setitem__(items, slice(None), sort(items, *arguments, **keywords))


def _extreme(pick: Callable[..., Any], values: tuple[Any, ...], key: Callable[[Any], Any] | None) -> Any:
    items = values if len(values) != 1 else list(values[0])
    keys = items if key is None else [key(item) for item in items]
    try:
        return pick(items) if key is None else items[pick(range(len(items)), key=keys.__getitem__)]
    except TypeError:
        return items[pick(range(len(items)), key=lambda place: Ordered(keys[place]))]


def smallest(*values: Any, key: Callable[[Any], Any] | None = None) -> Any:
    return _extreme(min, values, key)


def largest(*values: Any, key: Callable[[Any], Any] | None = None) -> Any:
    return _extreme(max, values, key)


# pandas names a column after the function that made it.
smallest.__name__, largest.__name__ = "min", "max"
