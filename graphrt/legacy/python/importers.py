"""Finders with find_module(), which Python 3.12 stopped asking. Many old packages carry one, in a copy of six."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def ask_old_finders(name: str, found: ModuleSpec | None) -> ModuleSpec | None:
    for finder in () if found else sys.meta_path:
        if not hasattr(finder, "find_spec") and hasattr(finder, "find_module"):
            path = getattr(sys.modules.get(name.rpartition(".")[0]), "__path__", None)
            if loader := finder.find_module(name, path):
                return ModuleSpec(name, _Loader(loader))  # type: ignore[arg-type]
    return found


class _Loader:
    def __init__(self, old: Any) -> None:
        self._old = old

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        name = placeholder.__name__
        del sys.modules[name]  # Or load_module() would take it for a reload.
        sys.modules[name] = self._old.load_module(name)
