"""Module attributes that only old code sees. A modern library gets the real one, or none, as before."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from graphrt._patching import hooks, names
from graphrt._patching.callers import IS_OLD, called_by_old_code

_ABSENT = object()


class _Overlaid(ModuleType):
    def __reduce__(self) -> tuple[Any, ...]:
        # cloudpickle knows plain modules only.
        return importlib.import_module, (self.__name__,)


def overlay(module: ModuleType, name: str, resolve: Callable[[], Any]) -> None:
    """Make `module.name` give resolve(), called once, to old code. A value that someone assigns later wins."""
    if vars(type(module)).get("_overlaid_module") != module.__name__:
        bases = (_Overlaid,) if type(module) is ModuleType else (_Overlaid, type(module))
        module.__class__ = type("module", bases, {"_overlaid_module": module.__name__})
    namespace = vars(module)
    original = namespace.get(name, _ABSENT)
    old_value = functools.cache(resolve)

    def get(_: ModuleType) -> Any:
        value = namespace.get(name, _ABSENT)
        if value is original:
            caller = sys._getframe().f_back
            if caller is not None and IS_OLD[caller.f_code.co_filename]:
                return old_value()
        if value is _ABSENT:
            raise AttributeError(name)  # Python goes on to the module's own __getattr__ and message.
        return value

    def assign(_: ModuleType, value: Any) -> None:
        namespace[name] = value

    def delete(_: ModuleType) -> None:
        namespace.pop(name, None)

    setattr(type(module), name, property(get, assign, delete))


def restore(rows: Iterable[names.Row]) -> None:
    """As names.restore, but attributes show to old code only, and replace those that have changed their meaning."""
    by_parent: dict[str, list[names.Row]] = {}
    for row in rows:
        parent = row.old.rpartition(".")[0]
        if isinstance(row, names.Unsupported) or not parent:
            names.restore([row])
        else:
            names.record([row])
            by_parent.setdefault(parent, []).append(row)
    for parent, children in by_parent.items():
        hooks.after_import(parent, functools.partial(_overlay_rows, rows=children))


def _overlay_rows(module: ModuleType, rows: list[names.Row]) -> None:
    for row in rows:
        overlay(module, row.old.rpartition(".")[2], row.resolve)


def restore_modules(rows: Iterable[names.Moved]) -> None:
    """Make each old module importable, unless it is still there."""
    for row in rows:
        names.record([row])
        hooks.provide_if_missing(row.old, row.resolve)


def restore_members(rows: Iterable[names.Moved]) -> None:
    """As `restore`, for methods and properties: each old name is "module.Class.member"."""
    for row in rows:
        names.record([row])
        hooks.after_import(row.old.rsplit(".", 2)[0], functools.partial(_overlay_member, row=row))


def _overlay_member(module: ModuleType, row: names.Moved) -> None:
    _, class_name, name = row.old.rsplit(".", 2)
    cls = getattr(module, class_name, None)
    if cls is None:  # The user's own module of that name.
        return
    original = next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), _ABSENT)
    setattr(cls, name, _Member(name, original, functools.cache(row.resolve)))


class _Member:
    def __init__(self, name: str, original: Any, resolve: Callable[[], Any]) -> None:
        self._name = name
        self._original = original
        self._resolve = resolve

    def __get__(self, instance: Any, owner: type) -> Any:
        if called_by_old_code():
            return self._resolve().__get__(instance, owner)
        if self._original is _ABSENT:
            if instance is None:
                return self  # Libraries fetch every name in dir(cls).
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self._name!r}")
        return self._original.__get__(instance, owner)
