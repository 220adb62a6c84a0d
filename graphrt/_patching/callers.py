"""The one caller rule: old code gets the old behaviour, and modern libraries must not notice the layer.

All code is old, except the standard library, graphrt, and the modern distributions of `distributions.py`.
"""

from __future__ import annotations

import os
import sys
import threading
from types import FrameType

from graphrt._patching import distributions

_GRAPHRT = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_PERIOD_PACKAGES = f"{_GRAPHRT}_vendor{os.sep}"
_IMPORT_MACHINERY = ("importlib", "_frozen_importlib")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep

_judging = threading.local()


class _OldFiles(dict[str, bool]):
    def __missing__(self, file: str) -> bool:
        # Installed packages may lie inside the standard library's folder.
        standard = file.startswith(_STANDARD_LIBRARY) and "-packages" not in file[len(_STANDARD_LIBRARY):]
        if file.startswith(_PERIOD_PACKAGES):
            old = True
        elif standard or file.startswith((_GRAPHRT, "<frozen ")):
            old = False
        elif getattr(_judging, "busy", False):  # A library that helps to read metadata has used a patched name.
            return False
        else:
            _judging.busy = True
            try:
                old = not distributions.is_modern(file)
            finally:
                _judging.busy = False
        self[file] = old
        return old


# A dict, since it is asked on hot paths: IS_OLD[file name].
IS_OLD = _OldFiles()


def called_by_old_code() -> bool:
    """Whether the function that asks was called by old code."""
    try:
        return IS_OLD[sys._getframe(2).f_code.co_filename]
    except ValueError:  # Called from C, with no Python frame above.
        return False


def importer() -> FrameType:
    """For the finder and its hooks: the code that began the import in progress."""
    frame = sys._getframe(1)
    while frame.f_back is not None and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    while frame.f_back is not None and str(frame.f_globals.get("__name__")).startswith(_IMPORT_MACHINERY):
        frame = frame.f_back
    return frame
