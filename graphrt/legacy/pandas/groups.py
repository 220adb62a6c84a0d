"""groupby, agg and their relatives, as they were."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, Expanding, Resampler, Rolling, SeriesGroupBy

from graphrt.legacy.pandas.adapting import BOTH, Function, adapt
from graphrt.legacy.pandas.results import skipping_text

_GROUPS = (DataFrameGroupBy, SeriesGroupBy)
# pandas called its own method in the place of these, which skips NaN and, for std and var, divides by n - 1.
_METHODS: dict[object, str] = {
    **{getattr(builtins, name): name for name in ("max", "min", "sum")},
    **{
        getattr(np, prefix + name): name
        for name in ("cumprod", "cumsum", "max", "mean", "median", "min", "prod", "std", "sum", "var")
        for prefix in ("", "nan")
    },
    np.amax: "max",
    np.amin: "min",
}


def install() -> None:
    adapt((*BOTH, *_GROUPS, Expanding, Resampler, Rolling), "agg aggregate", _own_methods)
    adapt(_GROUPS, "transform", _own_methods)
    adapt((pd, pd.DataFrame), "pivot_table", _pivot_table)
    adapt(BOTH, "groupby", _groupby)
    adapt(_GROUPS, "apply", _apply)
    adapt(_GROUPS, "nth", _nth)
    adapt(_GROUPS, "__iter__", _plain_keys)
    adapt(DataFrameGroupBy, "__getitem__", _columns_in_tuple)
    adapt(
        (DataFrameGroupBy, Resampler),
        "corr cov cummax cummin cumprod cumsum mean median quantile sem skew std var",
        skipping_text,
    )
    adapt(Rolling, "count", _count)


def _named(function: Any) -> Any:
    if isinstance(function, dict):
        return {key: _named(value) for key, value in function.items()}
    if isinstance(function, list | tuple):
        return type(function)(map(_named, function))
    return _METHODS.get(function, function) if callable(function) and function.__hash__ else function


def _own_methods(real: Function) -> Function:
    """np.std, sum and their like stand for pandas's own methods."""

    def call(self: Any, func: Any = None, *args: Any, **kwargs: Any) -> Any:
        if func is None:  # Named aggregation.
            return real(self, **_named(kwargs))
        try:
            result = real(self, _named(func), *args, **kwargs)
        except TypeError:
            if not isinstance(self, DataFrameGroupBy | pd.DataFrame) or not isinstance(_named(func), str):
                raise
            result = real(self, _named(func), *args, numeric_only=True, **kwargs)
        return _with_old_labels(result, func, on_rows=isinstance(self, BOTH))

    return call


def _with_old_labels(result: Any, func: Any, on_rows: bool) -> Any:
    """np.max was called amax."""
    lists = [value for value in (func.values() if isinstance(func, dict) else [func]) if isinstance(value, list)]
    labels = {name: f"a{name}" for name in ("max", "min") if any(getattr(np, name) in given for given in lists)}
    if not labels:
        return result
    return result.rename(labels) if on_rows else result.rename(columns=labels, level=result.columns.nlevels - 1)


def _pivot_table(real: Function) -> Function:
    """np.std and its like stand for pandas's own methods, and empty categories count."""

    def call(*args: Any, **kwargs: Any) -> pd.DataFrame:
        if "aggfunc" in kwargs:
            kwargs["aggfunc"] = _named(kwargs["aggfunc"])
        return real(*args[:4], *map(_named, args[4:5]), *args[5:], **{"observed": False} | kwargs)

    return call


def _groupby(real: Function) -> Function:
    """Empty categories are groups too."""
    return lambda *args, **kwargs: real(*args, **{"observed": False} | kwargs)


def _apply(real: Function) -> Function:
    """The function sees the columns of the key too, and a result with the group's own rows gets no key in front."""

    def call(self: Any, func: Any, *args: Any, **kwargs: Any) -> Any:
        if not callable(func):
            return real(self, func, *args, **kwargs)
        func = getattr(np, func.__name__) if func in (max, min, sum) else func
        data = self._selected_obj
        grouper = self._grouper if hasattr(type(self), "_grouper") or "_grouper" in vars(self) else self.grouper
        for is_last, part in enumerate((data, self._obj_with_exclusions)):
            try:
                values, mutated = grouper.apply_groupwise(lambda group: func(group, *args, **kwargs), part)
                return self._wrap_applied_output(part, values, mutated, not mutated)
            except TypeError:  # The function may not take the key's columns.
                if is_last:
                    raise

    return call


def _nth(real: Any) -> Function:
    """The rows are labelled with their keys."""

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        rows = real.__get__(self)(*args, **kwargs)
        if not self.as_index:
            return rows
        places = real.__get__(pd.Series(self.ngroup().to_numpy()).groupby(self.ngroup().to_numpy()))(*args, **kwargs)
        rows = rows.drop(columns=list(self.exclusions), errors="ignore") if rows.ndim == 2 else rows
        rows = rows.set_axis(self.size().index.take(places.to_numpy(np.intp)))
        return rows.sort_index(kind="stable") if self.sort else rows

    return call


def _plain_keys(real: Function) -> Function:
    """With a list of one key, a group's name is not a tuple."""

    def __iter__(self: Any) -> Iterator[tuple[Any, Any]]:
        is_single = isinstance(self.keys, list) and len(self.keys) == 1
        return ((key[0] if is_single and isinstance(key, tuple) else key, group) for key, group in real(self))

    return __iter__


def _columns_in_tuple(real: Function) -> Function:
    """groups["a", "b"] selects two columns."""
    return lambda self, key: real(self, list(key) if isinstance(key, tuple) and key not in self.obj.columns else key)


def _count(real: Function) -> Function:
    """Counts in windows that are not full yet."""

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        asked = self.min_periods
        self.min_periods = asked or 0
        try:
            return real(self, *args, **kwargs)
        finally:
            self.min_periods = asked

    return call
