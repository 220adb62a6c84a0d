"""Edits gym's classes in place, so that isinstance, pickles and users' subclasses all keep working."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)
_BOOKKEEPING = frozenset({
    "__module__", "__qualname__", "__doc__", "__dict__", "__weakref__", "__annotations__", "__firstlineno__",
    "__static_attributes__",
})


def graft(target: type) -> Callable[[_Class], _Class]:
    """A class decorator that copies the class's body onto `target`. The body cannot use a bare super()."""

    def copy_body(source: _Class) -> _Class:
        for name, value in vars(source).items():
            if name not in _BOOKKEEPING:
                setattr(target, name, value)
        return source

    return copy_body


def after_init(cls: Any, finish: Callable[[Any], object]) -> None:
    build = cls.__init__

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        build(self, *args, **kwargs)
        finish(self)

    __init__.__wrapped__ = build  # type: ignore[attr-defined]
    cls.__init__ = __init__


@contextlib.contextmanager
def swapped(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


class Fallback:
    """A computed attribute that, unlike a property, an instance can simply assign over."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else self._compute(instance)
