"""The `__builtin__` module. Python 2 code has its dict for builtins, which is also how its frames are recognised."""

from __future__ import annotations
import __future__

import sys
from types import FrameType, ModuleType

from graphrt.legacy.python2.vocabulary import FUTURES

MODULE = ModuleType("__builtin__")
NAMES = vars(MODULE)


def called_by_python_2() -> bool:
    """Whether the function that asks was called by Python 2 code, or by one of the builtins here on its behalf."""
    frame = sys._getframe(1).f_back
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame is not None and frame.f_builtins is NAMES


def futures(frame: FrameType) -> frozenset[str]:
    """What the frame's code imported from __future__."""
    return frozenset(name for name in FUTURES if frame.f_code.co_flags & getattr(__future__, name).compiler_flag)
