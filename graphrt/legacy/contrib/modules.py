"""The module objects under `tensorflow.contrib`. They start empty; the table's rows are attached to them."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from graphrt._patching import hooks
from graphrt._patching.missing import unsupported
from graphrt.legacy.contrib import table
from graphrt.legacy.contrib.inner_paths import SAME_MODULES, VIEWS
from graphrt.legacy.contrib.ways_forward import WHOLE_MODULES, way_forward

ROOT = table.ROOT


def provide_all() -> None:
    areas = {area: area for area in ("", *table.AREAS, *WHOLE_MODULES)}
    for path, area in {**_packages_above([*VIEWS, *SAME_MODULES]), **VIEWS, **areas}.items():
        hooks.provide(_full(path), functools.partial(_ContribModule, path, area))
    for path, module in SAME_MODULES.items():
        hooks.alias(_full(path), module)
    hooks.after_import(ROOT, lambda _: sys.meta_path.append(_LastResort))


def _full(path: str) -> str:
    return f"{ROOT}.{path}" if path else ROOT


def _packages_above(paths: list[str]) -> dict[str, str]:
    """Old contrib's inner packages showed the names of their top module."""
    split = [path.split(".") for path in paths]
    return {".".join(parts[:depth]): parts[0] for parts in split for depth in range(2, len(parts))}


class _ContribModule(ModuleType):
    """`tensorflow.contrib.<path>`, which shows the names of the table's `area`."""

    def __init__(self, path: str, area: str) -> None:
        super().__init__(_full(path))
        self.__path__ = []
        self._area, self._names = area, table.names_of(area)
        self.__all__ = [name for name in self._names if not name.startswith("_")]
        vars(self)["__getattr__"] = self._getattr  # names.attach() chains to this one.

    def __dir__(self) -> list[str]:
        inner = {area.partition(".")[0] for area in (*table.AREAS, *WHOLE_MODULES)} if not self._area else ()
        return sorted({*vars(self), *self._names, *inner})

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the file ops.arg_scope must not hide the function ops.arg_scope.
        hides_a_name = isinstance(value, ModuleType) and self.__name__ != _full(self._area) and name in self._names
        if not hides_a_name:
            super().__setattr__(name, value)

    def _getattr(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        if name in self._names:
            return getattr(importlib.import_module(_full(self._area)), name)
        child = f"{self.__name__}.{name}"
        if child[len(ROOT) + 1:] in _module_paths():
            return importlib.import_module(child)
        raise unsupported(child, way_forward(f"{self._area}.{name}".lstrip(".")))


@functools.cache
def _module_paths() -> frozenset[str]:
    inner = [*VIEWS, *SAME_MODULES]
    return frozenset({*table.AREAS, *WHOLE_MODULES, *inner, *_packages_above(inner)})


class _LastResort:
    """Explains an import under tensorflow.contrib that nothing else could serve."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, cls) if name.startswith(ROOT + ".") else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        raise unsupported(spec.name, way_forward(spec.name[len(ROOT) + 1:]), importing=True)

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        """Python wants this of every loader."""
