"""Python 2's import: a module beside the importing one comes first, and the standard library has its old shape."""

from __future__ import annotations

import builtins
import functools
import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from graphrt._patching import names
from graphrt.legacy.python2.runtime import modules
from graphrt.legacy.python2.runtime.namespace import MODULE, futures
from graphrt.legacy.python2.runtime.strings import as_text


def import_(
    name: str, globals: dict[str, Any] | None = None, locals: object = None, fromlist: Sequence[str] | None = (),
    level: int = -1,
) -> Any:
    name, globals = as_text(name), globals or {}
    is_from_c = level == 0 and type(fromlist) is list and not fromlist
    if level > 0 or is_from_c:
        return builtins.__import__(name, globals, None, fromlist or (), level)
    root = name.partition(".")[0]
    if _has_sibling(globals.get("__package__"), root) and "absolute_import" not in futures(sys._getframe(1)):
        return builtins.__import__(name, globals, None, fromlist or (), 1)
    if root in modules.TABLE and _is_the_standard_one(root):
        real = None if name in modules.TABLE else builtins.__import__(name, globals, None, fromlist or (), 0)
        return old_module(root) if not fromlist else real or old_module(name)
    return builtins.__import__(name, globals, None, fromlist or (), 0)


def _has_sibling(package: str | None, name: str) -> bool:
    if not package or name == "__main__":
        return False
    if sys.modules.get(f"{package}.{name}") is not None:
        return True
    spec = PathFinder.find_spec(f"{package}.{name}", getattr(sys.modules.get(package), "__path__", []))
    return spec is not None and spec.origin is not None  # A folder with no __init__.py was no package.


@functools.cache
def _is_the_standard_one(name: str) -> bool:
    """Not if the project has a module of that name, such as commands.py."""
    spec = None if name in sys.builtin_module_names else PathFinder.find_spec(name)
    if spec is None or spec.origin is None or spec.origin.startswith(sys.base_prefix):
        return True
    return name in sys.stdlib_module_names and name in sys.modules and sys.modules[name].__spec__ != spec


@functools.cache
def old_module(name: str) -> ModuleType:
    row = modules.TABLE[name]
    if row.bases == ("__builtin__",):
        return MODULE
    return _OldModule(name, [importlib.import_module(base) for base in row.bases], dict(row.names))


class _OldModule(ModuleType):
    """A view of today's modules, with some names added or replaced. Assigning to it assigns to the real one."""

    def __init__(self, name: str, bases: list[ModuleType], changed: dict[str, str]) -> None:
        super().__init__(name)
        vars(self).update(_bases=bases, _changed=changed)

    def __getattr__(self, name: str) -> Any:
        if name in self._changed:
            target = self._changed[name]
            value = old_module(target) if target in modules.TABLE else names.load(target)
            vars(self)[name] = value
            return value
        if name == "__all__":
            public = (getattr(base, "__all__", None) or dir(base) for base in self._bases)
            return [name for group in (*public, self._changed) for name in group if name[0] != "_"]
        for base in self._bases:
            if hasattr(base, name):
                return getattr(base, name)
        raise AttributeError(f"graphrt's Python 2 module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._changed or not self._bases:
            vars(self)[name] = value
        else:
            setattr(self._bases[0], name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._bases[0], name)

    def __dir__(self) -> list[str]:
        return sorted({*self._changed, *(name for base in self._bases for name in dir(base))})

    def __reduce__(self) -> tuple[Any, ...]:
        return old_module, (self.__name__,)
