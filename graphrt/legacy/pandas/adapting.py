"""How the other files here put an adapter on pandas's functions and methods."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import pandas as pd

from graphrt._patching.callers import IS_OLD
from graphrt._patching.patches import patch, reason

Function = Callable[..., Any]
MAJOR = int(pd.__version__.partition(".")[0])
BOTH = (pd.DataFrame, pd.Series)


def adapt(owners: object, names: str, adapter: Callable[[Any], object]) -> None:
    """Old code gets adapter(the real one) for each of the names that an owner has. Later adapters go outside."""
    for owner in owners if isinstance(owners, tuple) else (owners,):
        for name in names.split():
            if hasattr(owner, name):
                patch(owner, name, wrap=adapter, old_only=True)


def adapt_for_numpy(owners: tuple[type, ...], names: str, adapter: Callable[[Function], Function]) -> None:
    """As `adapt`, for methods that old code also reaches through NumPy, as in np.mean(frame)."""

    def wrap(real: Function) -> Function:
        old = adapter(real)
        return lambda *args, **kwargs: (old if _is_for_old_code() else real)(*args, **kwargs)

    for owner in owners:
        for name in names.split():
            patch(owner, name, wrap=wrap, why=f"{reason(adapter)} (Old code only.)")


def _is_for_old_code() -> bool:
    frame = sys._getframe(1)
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(
        ("numpy.", "graphrt.legacy.numpy", __name__)
    ):
        frame = frame.f_back
    return IS_OLD[frame.f_code.co_filename]


def after(change: Function) -> Callable[[Function], Function]:
    """The adapter that passes a result through `change`."""

    @functools.wraps(change)
    def adapter(real: Any) -> Any:
        if isinstance(real, property):
            return property(lambda self: change(real.__get__(self)), real.fset)
        return lambda *args, **kwargs: change(real(*args, **kwargs))

    return adapter
