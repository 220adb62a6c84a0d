"""Finds the user's line: the innermost frame outside graphrt, TensorFlow and their helpers."""

from __future__ import annotations

import linecache
import os
import sys
from types import FrameType
from typing import NamedTuple

_LIBRARIES = frozenset({
    "graphrt", "tensorflow", "tensorflow_estimator", "tf_keras", "keras", "tf_slim", "numpy", "wrapt",
    "gym", "keras_applications", "keras_preprocessing",
    "contextlib", "functools", "importlib", "_frozen_importlib", "_frozen_importlib_external",
})


class SourceLine(NamedTuple):
    file: str
    number: int

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.number).strip()

    def __str__(self) -> str:
        return f"{short_path(self.file)}:{self.number}"


def short_path(file: str) -> str:
    """Relative to the working folder if the file is inside it."""
    try:
        return file.removeprefix(os.getcwd() + os.sep)
    except OSError:
        return file


def is_library_frame(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES


def is_library_file(file: str) -> bool:
    """For a recorded traceback, which has file names but no modules."""
    modules = [getattr(sys.modules.get(name), "__file__", None) or "" for name in _LIBRARIES]
    roots = [os.path.dirname(path) + os.sep if path.endswith("__init__.py") else path for path in modules if path]
    return file.startswith((*roots, "<frozen "))


def user_frame() -> FrameType:
    """The innermost frame of the user's code, or the outermost frame if there is none."""
    frame = sys._getframe(1)
    while frame.f_back is not None and is_library_frame(frame):
        frame = frame.f_back
    return frame


def user_line() -> SourceLine:
    frame = user_frame()
    return SourceLine(frame.f_code.co_filename, frame.f_lineno)
