"""The one lazy module: names that are looked up when they are first used."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Mapping
from types import ModuleType

# Gives the value of a name, or raises AttributeError.
Find = Callable[[str], object]


class LazyModule(ModuleType):
    """A package whose names come from find(name), once each. `names` gives those for dir() and `import *`."""

    def __init__(self, name: str, find: Find, names: Callable[[], Iterable[str]] = tuple) -> None:
        super().__init__(name)
        self.__path__ = []

        def __getattr__(attribute: str) -> object:
            if attribute == "__all__":
                return [public for public in names() if not public.startswith("_")]
            if attribute.startswith("__") and attribute not in names():
                raise no_attribute(self, attribute)
            value = vars(self)[attribute] = find(attribute)
            return value

        vars(self).update(__getattr__=__getattr__, __dir__=lambda: sorted({*vars(self), *names()}))

    def __reduce__(self) -> tuple[Callable[[str], ModuleType], tuple[str]]:
        return importlib.import_module, (self.__name__,)


def add(module: ModuleType, values: Mapping[str, Callable[[], object]], *, listed: bool = False) -> None:
    """Give any module further names, each made when it is first used. With `listed`, dir() shows them.

    A name that the module holds already stays.
    """
    fallback = vars(module).get("__getattr__")

    def __getattr__(name: str) -> object:
        if name in values:
            value = values[name]()
            return vars(module).setdefault(name, value)  # Making it may have set off a patch of this very name.
        if fallback is not None:
            return fallback(name)
        raise no_attribute(module, name)

    vars(module)["__getattr__"] = __getattr__
    if listed:
        earlier = vars(module).get("__dir__", vars(module).keys)
        vars(module)["__dir__"] = lambda: sorted({*earlier(), *values})


def no_attribute(module: ModuleType, name: str) -> AttributeError:
    return AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
