"""pandas as it was from 0.25 to 1.3, for old code. Nothing loads until pandas is imported."""

from __future__ import annotations

import importlib
from types import ModuleType

from graphrt._patching import hooks, overlay
from graphrt.legacy.pandas import table


def install() -> None:
    overlay.restore(table.NAMES)
    overlay.restore_members(table.MEMBERS)
    hooks.after_import("pandas", _turn_back)


def _turn_back(pandas: ModuleType) -> None:
    # An older release needs none of it, and nor does a file of the user's that is called pandas.py.
    if str(getattr(pandas, "__version__", "0")).partition(".")[0] not in ("0", "1"):
        for part in ("arguments", "results", "dtypes", "groups", "views"):
            importlib.import_module(f"{__name__}.{part}").install()
