"""Attributes that only old code sees. A modern library gets the real one, or none, as before."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from graphrt._patching.callers import IS_OLD, called_by_old_code

ABSENT = object()


class _Overlaid(ModuleType):
    def __reduce__(self) -> tuple[Callable[[str], ModuleType], tuple[str]]:
        # cloudpickle knows plain modules only.
        return importlib.import_module, (self.__name__,)


def module_attribute(module: ModuleType, name: str, make: Callable[[object], object]) -> tuple[type, str, object]:
    """Where to put which property, so that old code gets make(the real value). A value assigned later wins."""
    if vars(type(module)).get("_overlaid_module") != module.__name__:
        bases = (_Overlaid,) if type(module) is ModuleType else (_Overlaid, type(module))
        module.__class__ = type("module", bases, {"_overlaid_module": module.__name__})
    namespace = vars(module)
    original = namespace.get(name, ABSENT)
    earlier = getattr(vars(type(module)).get(name), "old_value", lambda: original)
    old_value = functools.cache(lambda: make(earlier()))

    def get(_: ModuleType) -> object:
        value = namespace.get(name, ABSENT)
        if value is original:
            caller = sys._getframe().f_back
            if caller is not None and IS_OLD[caller.f_code.co_filename]:
                return old_value()
        if value is ABSENT:
            raise AttributeError(name)  # Python goes on to the module's own __getattr__ and message.
        return value

    def assign(_: ModuleType, value: object) -> None:
        namespace[name] = value

    def delete(_: ModuleType) -> None:
        namespace.pop(name, None)

    attribute = _ModuleAttribute(get, assign, delete)
    attribute.old_value = old_value
    return type(module), name, attribute


class _ModuleAttribute(property):
    old_value: Callable[[], object]


class Member:
    """A method or property of a class, which is make(the real one) to old code."""

    def __init__(self, name: str, original: Any, make: Callable[[object], Any]) -> None:
        self._name = name
        earlier = original._old if isinstance(original, Member) else lambda: original
        self._original: Any = original._original if isinstance(original, Member) else original
        self._old: Callable[[], Any] = functools.cache(lambda: make(earlier()))

    def __get__(self, instance: object, owner: type) -> object:
        member = self._old() if called_by_old_code() else self._original
        if member is ABSENT:
            if instance is None:
                return self  # Libraries fetch every name in dir(cls).
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self._name!r}")
        return member.__get__(instance, owner) if hasattr(type(member), "__get__") else member
