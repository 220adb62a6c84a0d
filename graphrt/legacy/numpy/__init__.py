"""NumPy as it was up to 1.18, for old code only."""

from __future__ import annotations

import builtins
import importlib
import warnings
from typing import Any

from graphrt._patching import hooks, overlay
from graphrt._patching.callers import IS_OLD
from graphrt._patching.patches import patch
from graphrt.legacy.numpy import table


def install(arithmetic: bool = True) -> None:
    """Register the import hooks. With arithmetic=False, operators and indexing stay as they are today."""
    overlay.restore(table.NAMES)
    overlay.restore_modules(table.MODULES)
    hooks.after_import("numpy", lambda numpy: _patch(numpy, arithmetic))


def _patch(numpy: Any, arithmetic: bool) -> None:
    from graphrt.legacy.numpy import functions, methods

    methods.install()
    functions.install()
    if arithmetic:
        _change_operators(numpy.dtype)
    patch(numpy, "__all__", wrap=_old_star_names, old_only=True)
    for old, new in table.DTYPE_NAMES.items():
        numpy.sctypeDict.setdefault(old, getattr(numpy, new))
    warnings.filterwarnings("ignore", "Conversion of an array with ndim > 0 to a scalar", DeprecationWarning)
    if not numpy.__version__.startswith("1."):
        # Scripts write str(list_of_scalars) to files and parse it again: [1.0], not [np.float64(1.0)].
        numpy.set_printoptions(legacy="1.25")


def _change_operators(dtype: type) -> None:
    from graphrt.legacy.numpy import arguments, indexing, operators, ragged

    try:
        gates = importlib.import_module(f"{__name__}._gates")
    except ImportError:  # Built without a C compiler: the same answers, and every operation pays a Python call.
        gates = None
    if gates:
        gates.remember(IS_OLD, operators.TYPES)
    operators.install()
    indexing.install()
    if gates:
        gates.install(ragged.construct, dtype, arguments.old_dtype)
    else:
        patch(type(dtype), "__call__", wrap=arguments.makes_dtype)


def _old_star_names(current: list[str]) -> list[str]:
    """Since 2.0, `from numpy import *` hides max() and min(), so that max(x, 0) reads 0 as an axis."""
    restored = [name for name in table.TOP_LEVEL if name not in vars(builtins) and name not in table.NOT_STARRED]
    return [name for name in current if name not in {"abs", "bool", "max", "min", "pow", "round"}] + restored
