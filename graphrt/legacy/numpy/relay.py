"""NumPy blames a warning on the innermost Python frame. Where that is one of our wrappers, blame its caller."""

from __future__ import annotations

import re
import sys
import warnings
from types import FrameType
from typing import Any

_files: set[str] = set()


def warnings_from(module: str, file: str) -> None:
    if not _files:
        _intercept(warnings)
    _files.add(file)
    # The user's filters, and "once per line", apply when the warning is issued again.
    warnings.filterwarnings("always", module=re.escape(module))


def _intercept(module: Any) -> None:
    show = module._showwarnmsg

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

    module._showwarnmsg = _showwarnmsg
