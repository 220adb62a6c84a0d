"""The error for an old name that graphrt does not restore."""

from __future__ import annotations

import opcode
import sys
from types import FrameType

from graphrt._frames import user_line
from graphrt.errors import GraphrtError

_ATTRIBUTE_HOOKS = frozenset({"__getattr__", "__getattribute__", "_getattr"})


class UnsupportedError(GraphrtError):
    """An old API that graphrt does not restore. Python allows no class that is both of the two below."""


class UnsupportedAttribute(UnsupportedError, AttributeError):
    """Keeps hasattr() and getattr(..., default) working."""


class UnsupportedImport(UnsupportedError, ImportError):
    """Keeps `except ImportError` working."""


def unsupported(old_name: str, way_forward: str, *, importing: bool = False) -> UnsupportedError:
    """The error to raise from a __getattr__, a function or (with importing=True) a module factory."""
    line = user_line()
    message = f"{old_name} is an old API that graphrt does not provide. {way_forward}\n  Used at {line}"
    if line.text:
        message += f": {line.text}"
    # `from module import name` would replace an AttributeError, and its message, with "cannot import name".
    kind = UnsupportedImport if importing or _in_from_import(sys._getframe(1)) else UnsupportedAttribute
    return kind(message)


def _in_from_import(frame: FrameType | None) -> bool:
    while frame is not None and frame.f_code.co_name not in _ATTRIBUTE_HOOKS and _is_ours(frame):
        frame = frame.f_back
    while frame is not None and frame.f_code.co_name in _ATTRIBUTE_HOOKS:
        frame = frame.f_back
    return frame is not None and frame.f_code.co_code[frame.f_lasti] == opcode.opmap["IMPORT_FROM"]


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("graphrt.")
