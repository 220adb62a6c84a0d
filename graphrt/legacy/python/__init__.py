"""Python 3.7's standard library, for old code."""

from __future__ import annotations

import array
import builtins
import sys
import warnings

from graphrt._patching import hooks, names, overlay
from graphrt._patching.patches import patch
from graphrt.legacy.python import files, quiet_imports, table


def install() -> None:
    """Register the import hooks."""
    overlay.restore(table.NAMES)
    overlay.restore_members(table.MEMBERS)
    overlay.restore_modules(table.MODULES)
    hooks.after_import("random", lambda module: names.load(f"{__name__}.randomness:restore")(module))
    quiet_imports.install()
    patch(array.array, "tostring", array.array.tobytes, why="Removed in Python 3.9.")
    patch(array.array, "fromstring", array.array.frombytes, why="Removed in Python 3.9.")
    hooks.after_import("xml.etree.ElementTree", lambda module: names.load(f"{__name__}.elements:restore")(module))
    # Python 3.7 compiled these without a word, and nobody is going to edit an old package.
    warnings.filterwarnings("ignore", r'"is( not)?" with|.*invalid escape sequence', SyntaxWarning)
    if sys.version_info >= (3, 11):
        patch(builtins, "open", wrap=files.Open)
        patch("io", "open", wrap=files.Open, old_only=True)
        patch("re", "_compile", wrap=names.load(f"{__name__}.patterns:with_flags_anywhere"))
    if sys.version_info >= (3, 12):
        hooks.choose_spec(names.load(f"{__name__}.importers:ask_old_finders"))
    if shell := getattr(builtins, "get_ipython", lambda: None)():
        names.load("graphrt.legacy.notebooks.extension:add_magics")(shell)
