"""Methods of pandas that give other values, labels or orders today."""

from __future__ import annotations

import contextvars
import inspect
from typing import Any

import numpy as np
import pandas as pd

from graphrt._patching.patches import patch
from graphrt.legacy.pandas.adapting import BOTH, Function, adapt, adapt_for_numpy

_REDUCTIONS = "kurt max mean median min prod sem skew std sum var"
_sorting_as_then = contextvars.ContextVar("sorting_as_then", default=False)


def install() -> None:
    adapt_for_numpy((pd.DataFrame,), _REDUCTIONS, _by_column)
    adapt(pd.DataFrame, "corr cov kurtosis product quantile", skipping_text)
    adapt(BOTH, _REDUCTIONS + " count", _by_level)
    adapt_for_numpy((pd.Series,), "argsort", _argsort)
    adapt(BOTH, "pct_change", _pct_change)
    adapt((*BOTH, pd.api.typing.SeriesGroupBy), "value_counts", _value_counts)
    adapt(pd.Series, "mode", _mode)
    adapt(BOTH, "replace", _replace)
    adapt_for_numpy((pd.DataFrame,), "__array_ufunc__", _unaligned)
    adapt(pd.Series, "nlargest nsmallest", _without_nan)
    adapt(pd.DataFrame, "stack", _stack)
    adapt((pd, pd.DataFrame), "merge", _merge)
    adapt(BOTH, "sort_values", _sort_values)
    for module in ("pandas.core.frame", "pandas.core.series"):
        patch(module, "nargsort", wrap=_old_ties)


def skipping_text(real: Function) -> Function:
    """Leaves out the columns that are not numbers, if they are in the way."""

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return real(self, *args, **kwargs)
        except (TypeError, ValueError, NotImplementedError):
            if "numeric_only" in kwargs:
                raise
        return real(self, *args, numeric_only=True, **kwargs)

    return call


def _by_column(real: Function) -> Function:
    """With no axis, as from np.mean(frame), gives a value for each column. Text is left out."""
    tolerant = skipping_text(real)

    def call(self: pd.DataFrame, axis: Any = None, *args: Any, **kwargs: Any) -> Any:
        return tolerant(self, *args, axis=axis or 0, **kwargs)

    return call


def _by_level(real: Function) -> Function:
    """Takes level=."""

    def call(self: Any, *args: Any, level: Any = None, **kwargs: Any) -> Any:
        if level is not None:
            return getattr(self.groupby(level=level, sort=False), real.__name__)(*args, **kwargs)
        if self.ndim == 2 and real.__name__ != "count":
            return _by_column(real)(self, *args, **kwargs)
        return real(self, *args, **kwargs)

    return call


def _argsort(real: Function) -> Function:
    """Gives -1 for NaN, and the order of the rest."""

    def call(self: pd.Series, *args: Any, **kwargs: Any) -> pd.Series:
        known = self.notna().to_numpy()
        result = pd.Series(-1, self.index, np.int64, self.name)
        result[known] = real(_as_complex(self[known]), *args, **kwargs).to_numpy()
        return result

    return call


def _pct_change(real: Function) -> Function:
    """Fills gaps from the value before."""

    def call(
        self: Any, periods: int = 1, fill_method: str | None = "pad", limit: int | None = None, **kwargs: Any
    ) -> Any:
        if fill_method is not None:
            fill = self.ffill if fill_method in ("pad", "ffill") else self.bfill
            self = fill(limit=limit, axis=kwargs.get("axis", 0))
        return real(self, periods, fill_method=None, **kwargs)

    return call


def _value_counts(real: Function) -> Function:
    """The counts keep the name of the Series, and their index has none."""

    def call(self: Any, *args: Any, **kwargs: Any) -> pd.Series:
        counts = real(self, *args, **kwargs)
        if isinstance(self, pd.Series):
            return counts.rename(self.name).rename_axis(None)
        return counts.rename(None if isinstance(self, pd.DataFrame) else self.obj.name) if counts.ndim == 1 else counts

    return call


def _mode(real: Function) -> Function:
    """The result has no name."""
    return lambda *args, **kwargs: real(*args, **kwargs).rename(None)


def _replace(real: Function) -> Function:
    """With None for the value, each match takes the value before it."""

    def pad(column: pd.Series, matches: list[Any]) -> pd.Series:
        sources = np.maximum.accumulate(np.where(column.isin(matches), 0, np.arange(len(column))))
        return column.take(sources).set_axis(column.index)

    def call(self: Any, to_replace: Any = None, value: Any = None, inplace: bool = False, **kwargs: Any) -> Any:
        if value is not None or kwargs.get("regex") or not (np.isscalar(to_replace) or isinstance(to_replace, list)):
            return real(self, to_replace, *([] if value is None else [value]), inplace=inplace, **kwargs)
        matches = to_replace if isinstance(to_replace, list) else [to_replace]
        result = pad(self, matches) if self.ndim == 1 else self.apply(pad, matches=matches)
        return self._update_inplace(result) if inplace else result

    return call


def _unaligned(real: Function) -> Function:
    """A NumPy function pairs the cells of two frames by position, not by label."""

    def call(self: pd.DataFrame, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if len(inputs) == 2 and all(isinstance(x, pd.DataFrame) and x.shape == self.shape for x in inputs):
            first, second = inputs
            inputs = first, second.set_axis(first.index).set_axis(first.columns, axis=1)
        return real(self, ufunc, method, *inputs, **kwargs)

    return call


def _without_nan(real: Function) -> Function:
    """Never gives NaN."""
    return lambda self, *args, **kwargs: real(self.dropna(), *args, **kwargs)


def _stack(real: Function) -> Function:
    """Leaves out what is missing."""

    def call(self: pd.DataFrame, level: Any = -1, dropna: bool = True) -> Any:
        result = real(self, level, future_stack=True)
        return result.dropna(how="all") if dropna else result

    return call


def _merge(real: Function) -> Function:
    """An inner or outer merge keeps the rows of a key together, and the keys in the order in which they appear."""
    signature = inspect.signature(real)
    mark = "graphrt: order of the key"

    def call(*args: Any, **kwargs: Any) -> pd.DataFrame:
        given = signature.bind(*args, **kwargs).arguments
        left, right = (given.pop(name) for name in list(given)[:2])
        keys = _key_columns(left, right, given)
        if keys is None or given.get("how", "inner") not in ("inner", "outer") or given.get("sort"):
            return real(left, right, **given)
        both = pd.concat(
            [side[names].set_axis(range(len(names)), axis=1) for side, names in zip((left, right), keys, strict=True)]
        )
        order = both.groupby(list(both), sort=False, dropna=False, observed=True).ngroup().to_numpy()
        marks = f"{mark}, left", f"{mark}, right"
        merged = real(
            left.assign(**{marks[0]: order[: len(left)]}), right.assign(**{marks[1]: order[len(left) :]}), **given
        )
        rows = merged[marks[0]].fillna(merged[marks[1]]).to_numpy().argsort(kind="stable")
        return merged.drop(columns=list(marks)).take(rows).reset_index(drop=True)

    return call


def _key_columns(left: Any, right: Any, given: dict[str, Any]) -> list[list[Any]] | None:
    """The keys of each side, if they are plain columns."""
    if left.ndim != 2 or right.ndim != 2 or given.get("left_index") or given.get("right_index"):
        return None
    common = given.get("on")
    if common is None:
        common = [name for name in left.columns if name in right.columns]
    keys = [common if given.get(name) is None else given[name] for name in ("left_on", "right_on")]
    keys = [list(names) if isinstance(names, list | tuple) else [names] for names in keys]
    plain = all(
        side.columns.nlevels == 1
        and side.columns.is_unique
        and all(np.isscalar(name) and name in side for name in names)
        for side, names in zip((left, right), keys, strict=True)
    )
    return keys if plain and len(keys[0]) == len(keys[1]) > 0 else None


def _sort_values(real: Function) -> Function:
    """Leaves equal items in NumPy 1.18's order."""

    def call(*args: Any, **kwargs: Any) -> Any:
        token = _sorting_as_then.set(True)
        try:
            return real(*args, **kwargs)
        finally:
            _sorting_as_then.reset(token)

    return call


def _old_ties(real: Function) -> Function:
    """For old code's sort_values, equal items stay in NumPy 1.18's order."""
    return lambda items, *args, **kwargs: real(_as_complex(items) if _sorting_as_then.get() else items, *args, **kwargs)


def _as_complex(items: Any) -> Any:
    """NumPy sorts complex numbers with its old algorithm still."""
    dtype = getattr(items, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.kind not in "iuf" or not len(items):
        return items
    return items.astype(np.complex128) if dtype.kind == "f" or np.abs(items).max() <= 2**53 else items
