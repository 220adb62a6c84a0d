"""The one way to change an attribute of someone else's module, class or object. Each change is named and recorded."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from graphrt._patching import builtin_types, by_caller, hooks
from graphrt._patching.by_caller import ABSENT

# Takes the present value, of whatever type, and gives the one to put in its place.
Wrap = Callable[[Any], object]

_active: dict[Patch, None] = {}


def patch(
    owner: object, name: str, value: object = ABSENT, *, wrap: Wrap | None = None, why: str = "", old_only: bool = False
) -> Patch:
    """Set `owner.name` to `value`, or to wrap(its present value). Use the result in `with` for a passing change.

    owner: a module, class (of C too) or object; or "module" or "module:Class", which waits for the module's import.
    why: one sentence for `graphrt doctor --patches`. By default, the first line of the docstring of `wrap` or `value`.
    old_only: only old code sees the change, and `wrap` is called when it first looks.
    """
    if (value is ABSENT) == (wrap is None):
        raise TypeError("patch() takes either a value or wrap=.")
    why = why or reason(wrap or value)
    if not why:
        raise TypeError(f"The patch of {name} needs why=, or a function with a docstring.")
    return Patch(owner, name, wrap, why, old_only, value)


def patch_everywhere(function: object, wrap: Wrap, *, within: str, why: str = "", names: tuple[str, ...] = ()) -> None:
    """Patch a function in each loaded module of the package `within` that holds it, however it is decorated there.

    It is looked for under its own name and under `names`. A module that is imported later copies the patched one.
    As "module:function", it waits for that module's import.
    """
    if isinstance(function, str):
        module, _, name = function.partition(":")
        again = functools.partial(patch_everywhere, wrap=wrap, within=within, why=why, names=names)
        hooks.after_import(module, lambda found: again(getattr(found, name)))
        return
    innermost = inspect.unwrap(function)  # type: ignore[arg-type]
    why, wrap_once = why or reason(wrap), functools.cache(wrap)
    modules = {id(module): module for path, module in sys.modules.copy().items() if f"{path}.".startswith(f"{within}.")}
    for holder in modules.values():
        for name in (innermost.__name__, *names):
            found = getattr(holder, "__dict__", {}).get(name)
            if isinstance(found, FunctionType) and inspect.unwrap(found) is innermost:
                patch(holder, name, wrap=wrap_once, why=why)


def active() -> list[Patch]:
    """The patches of this process that are in place or waiting for an import, in the order in which they were made."""
    return list(_active)


class Patch:
    """One change. Make it with `patch`."""

    def __init__(
        self, owner: object, name: str, wrap: Wrap | None, why: str = "", old_only: bool = False, value: object = ABSENT
    ) -> None:
        self.name = f"{_title(owner)}.{name}"
        self.why = why
        self.old_only = old_only
        self._attribute, self._wrap, self._value = name, wrap, value
        self._undo: Callable[[], None] | None = None
        _active[self] = None
        if isinstance(owner, str):
            module, _, path = owner.partition(":")
            hooks.after_import(module, lambda found: self._apply(functools.reduce(getattr, _parts(path), found)))
        else:
            self._apply(owner)

    @property
    def waiting(self) -> bool:
        return self._undo is None

    def remove(self) -> None:
        """Puts the original back, unless somebody has wrapped ours since: a wrapper must stay harmless after this."""
        if _active.pop(self, ABSENT) is None and self._undo is not None:
            self._undo()

    def __enter__(self) -> Patch:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def _apply(self, owner: object) -> None:
        if self not in _active:
            return
        name = self._attribute
        if self.old_only and isinstance(owner, ModuleType):
            self._undo = _put(*by_caller.module_attribute(owner, name, self._replacement))
        elif self.old_only and isinstance(owner, type):
            self._undo = _put(owner, name, by_caller.member(name, _inherited(owner, name), self._replacement))
        elif self.old_only:
            raise TypeError(f"old_only is for modules and classes, which {_title(owner)} is not.")
        elif self._wrap is None:
            self._undo = _put(owner, name, self._value)
        else:
            present = _inherited(owner, name) if isinstance(owner, type) else ABSENT
            self._undo = _put(owner, name, self._replacement(getattr(owner, name) if present is ABSENT else present))

    def _replacement(self, present: object) -> object:
        if self._wrap is None:
            return self._value
        if isinstance(present, staticmethod | classmethod):
            wrapper = self._replacement(present.__func__)
            return type(present)(wrapper) if isinstance(wrapper, FunctionType) else wrapper
        wrapper = self._wrap(present)
        is_new = isinstance(wrapper, FunctionType) and wrapper is not present and "<locals>" in wrapper.__qualname__
        if is_new and callable(present) and not hasattr(wrapper, "__wrapped__"):
            functools.update_wrapper(wrapper, present, updated=() if isinstance(present, type) else ("__dict__",))  # type: ignore[arg-type]
        return wrapper


def _put(owner: object, name: str, value: object) -> Callable[[], None]:
    """Returns the way back."""
    has_dict = hasattr(owner, "__dict__") and not inspect.isdatadescriptor(_inherited(type(owner), name))

    def own() -> object:
        return vars(owner).get(name, ABSENT) if has_dict else getattr(owner, name, ABSENT)

    before = own()
    with builtin_types.unlocked(owner):
        setattr(owner, name, value)

    def undo() -> None:
        if own() is value or not has_dict:
            with builtin_types.unlocked(owner):
                delattr(owner, name) if before is ABSENT else setattr(owner, name, before)

    return undo


def _inherited(cls: type, name: str) -> object:
    """The attribute as it stands in the class or a base, before any descriptor has acted."""
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), ABSENT)


def _parts(path: str) -> list[str]:
    return path.split(".") if path else []


def reason(source: object) -> str:
    """The first line of a function's or class's docstring."""
    source = source.func if isinstance(source, functools.partial) else source
    documented = isinstance(source, FunctionType | type | property) or inspect.ismethod(source)
    return (source.__doc__ or "").strip().partition("\n")[0] if documented else ""


def _title(owner: object) -> str:
    if isinstance(owner, str):
        return owner.replace(":", ".")
    if isinstance(owner, ModuleType):
        return owner.__name__
    cls = owner if isinstance(owner, type) else type(owner)
    return f"{cls.__module__}.{cls.__qualname__}" + ("" if cls is owner else "()")
