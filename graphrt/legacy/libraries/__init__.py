"""What old code uses of SciPy, pandas, matplotlib and their neighbours. Each is optional.

The replacements call the modern functions by their own names: seen from here, nothing is overlaid.
"""

from __future__ import annotations

import functools
import importlib
import warnings
from types import ModuleType

from graphrt._patching import hooks, lazy, names, overlay
from graphrt.legacy import saved
from graphrt.legacy.libraries import arguments, private_modules, table


def install() -> None:
    """Register the import hooks."""
    hooks.around_import("scipy.misc", _without_warnings)
    overlay.restore(table.NAMES)
    overlay.restore_members(table.MEMBERS)
    overlay.restore_modules(table.MODULES)
    hooks.after_import("google.protobuf.reflection", lambda _: names.load(f"{__name__}.protos:restore")())
    hooks.after_import("h5py", lambda _: names.load(f"{__name__}.hdf5:restore")())
    hooks.after_import("matplotlib", lambda module: names.load(f"{__name__}.settings:restore")(module))
    hooks.after_import("sklearn.utils.validation", lambda _: names.load(f"{__name__}.learning:take_matrices")())
    hooks.after_import("scipy", _show_old_names)
    arguments.restore()
    private_modules.provide()
    saved.install()


def _show_old_names(scipy: ModuleType) -> None:
    """Until 1.11, scipy held all of NumPy's names too. scipy.misc came along with other imports."""
    import numpy as np

    lazy.add(scipy, {name: functools.partial(getattr, np, name) for name in set(np.__all__) - set(dir(scipy))})
    lazy.add(scipy, {"misc": functools.partial(importlib.import_module, "scipy.misc")})


def _without_warnings() -> warnings.catch_warnings:
    return warnings.catch_warnings(record=True)
