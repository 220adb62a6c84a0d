"""The parts of `imp` (removed in Python 3.12) that scripts use to load a configuration or reload a module."""

from __future__ import annotations

import importlib.util
import sys
from importlib import reload
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from graphrt._patching.missing import unsupported

__all__ = ["load_source", "new_module", "reload"]

new_module = ModuleType


def load_source(name: str, pathname: str, file: Any = None) -> ModuleType:
    loader = SourceFileLoader(name, pathname)
    spec = importlib.util.spec_from_file_location(name, pathname, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def __getattr__(name: str) -> Any:
    raise unsupported(f"imp.{name}", "Use importlib, or Python 3.11, which still has imp.")
