"""What old code uses of SciPy, pandas, matplotlib and their neighbours. Each is optional.

The replacements call the modern functions by their own names: seen from here, nothing is overlaid.
"""

from __future__ import annotations

import warnings

from graphrt._patching import hooks, names, overlay
from graphrt.legacy import saved
from graphrt.legacy.libraries import table


def install() -> None:
    """Register the import hooks."""
    hooks.around_import("scipy.misc", _without_warnings)
    overlay.restore(table.NAMES)
    overlay.restore_members(table.MEMBERS)
    overlay.restore_modules(table.MODULES)
    hooks.after_import("google.protobuf.reflection", lambda _: names.load(f"{__name__}.protos:restore")())
    saved.install()


def _without_warnings() -> warnings.catch_warnings:
    return warnings.catch_warnings(record=True)
