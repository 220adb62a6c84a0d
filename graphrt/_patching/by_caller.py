"""Attributes that only old code sees. A modern library gets the real one, or none, as before."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from graphrt._patching.callers import IS_OLD, called_by_old_code

ABSENT = object()

# The same descriptors in C. A build without a compiler lacks them.
_COMPILED = "graphrt._patching._attribute"
_compiled = importlib.import_module(_COMPILED) if importlib.util.find_spec(_COMPILED) else None


class _Overlaid(ModuleType):
    def __reduce__(self) -> tuple[Callable[[str], ModuleType], tuple[str]]:
        # cloudpickle knows plain modules only.
        return importlib.import_module, (self.__name__,)


def module_attribute(module: ModuleType, name: str, make: Callable[[object], object]) -> tuple[type, str, object]:
    """Where to put which descriptor, so that old code gets make(the real value). A value assigned later wins."""
    if vars(type(module)).get("_overlaid_module") != module.__name__:
        bases = (_Overlaid,) if type(module) is ModuleType else (_Overlaid, type(module))
        module.__class__ = type("module", bases, {"_overlaid_module": module.__name__})
    original = vars(module).get(name, ABSENT)
    if original is ABSENT and "__getattr__" in vars(module) and name in vars(module).get("__all__", ()):
        vars(module)["__getattr__"] = functools.partial(_without_keeping, module, name, vars(module)["__getattr__"])
    earlier = getattr(vars(type(module)).get(name), "old_value", lambda: original)
    kind = _compiled.ModuleAttribute if _compiled else _ModuleAttribute
    return type(module), name, kind(IS_OLD, vars(module), name, lambda: make(earlier()))


def _without_keeping(module: ModuleType, overlaid: str, load: Callable[[str], object], name: str) -> object:
    """A module that loads a name on first use also stores it, which would pass for a value assigned later."""
    value = load(name)
    if name == overlaid:
        vars(module).pop(name, None)
    return value


class _ModuleAttribute:
    def __init__(
        self, is_old: dict[str, bool], namespace: dict[str, object], name: str, make: Callable[[], object]
    ) -> None:
        self._is_old, self._namespace, self._name = is_old, namespace, name
        self._original = namespace.get(name, ABSENT)
        self.old_value = functools.cache(make)

    def __get__(self, module: ModuleType | None, owner: type) -> object:
        if module is None:
            return self
        value = self._namespace.get(self._name, ABSENT)
        if value is self._original:
            caller = sys._getframe().f_back
            if caller is not None and self._is_old[caller.f_code.co_filename]:
                return self.old_value()
        if value is ABSENT:
            raise AttributeError(self._name)  # Python goes on to the module's own __getattr__ and message.
        return value

    def __set__(self, module: ModuleType, value: object) -> None:
        self._namespace[self._name] = value

    def __delete__(self, module: ModuleType) -> None:
        self._namespace.pop(self._name, None)


def member(name: str, original: Any, make: Callable[[object], object]) -> object:
    """A method or property for a class, which is make(the real one) to old code."""
    is_ours = type(original).__module__ in (__name__, _COMPILED)
    earlier = original.old_value if is_ours else lambda: original
    if _compiled is None or original is ABSENT or isinstance(original, _Member):
        return _Member(name, original.real if is_ours else original, lambda: make(earlier()))
    return _compiled.Member(IS_OLD, {name: original}, name, lambda: make(earlier()))


class _Member:
    def __init__(self, name: str, real: object, make: Callable[[], object]) -> None:
        self._name, self.real, self.old_value = name, real, functools.cache(make)

    def __get__(self, instance: object, owner: type) -> object:
        found: Any = self.old_value() if called_by_old_code() else self.real
        if found is ABSENT:
            if instance is None:
                return self  # Libraries fetch every name in dir(cls).
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self._name!r}")
        return found.__get__(instance, owner) if hasattr(type(found), "__get__") else found
