"""Python 3.7's standard library, for old code."""

from __future__ import annotations

from graphrt._patching import hooks, names, overlay
from graphrt.legacy.python import table


def install() -> None:
    """Register the import hooks."""
    overlay.restore(table.NAMES)
    overlay.restore_members(table.MEMBERS)
    overlay.restore_modules(table.MODULES)
    hooks.after_import("random", lambda module: names.load(f"{__name__}.randomness:patch")(module))
    hooks.after_import("xml.etree.ElementTree", lambda module: names.load(f"{__name__}.elements:patch")(module))
