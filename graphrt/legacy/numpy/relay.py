"""NumPy blames a warning on the innermost Python frame. Where that is one of our wrappers, blame its caller."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Callable
from types import FrameType

from graphrt._patching.patches import patch

_Show = Callable[[warnings.WarningMessage], None]
_files: set[str] = set()


def warnings_from(module: str, file: str) -> None:
    if not _files:
        patch(warnings, "_showwarnmsg", wrap=_blaming_the_caller)
    _files.add(file)
    # The user's filters, and "once per line", apply when the warning is issued again.
    warnings.filterwarnings("always", module=re.escape(module))


def _blaming_the_caller(show: _Show) -> _Show:
    """A warning from NumPy names the program's line, not that of a wrapper."""

    def _showwarnmsg(warning: warnings.WarningMessage) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and frame.f_code.co_filename in _files:
            frame = frame.f_back
        if warning.filename not in _files or frame is None:
            show(warning)
            return
        warnings.warn_explicit(
            warning.message, warning.category, frame.f_code.co_filename, frame.f_lineno,
            frame.f_globals.get("__name__", "<string>"), frame.f_globals.setdefault("__warningregistry__", {}),
        )

    return _showwarnmsg
