"""What pandas 0.2x offered and pandas 2 and 3 do not."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_integer, is_list_like, is_numeric_dtype

from graphrt.legacy.pandas import dtypes, views


def append(
    self: Any, other: Any, ignore_index: bool = False, verify_integrity: bool = False, sort: bool | None = False
) -> Any:
    parts = list(other) if isinstance(other, list | tuple) else [other]
    if isinstance(self, pd.DataFrame) and not all(isinstance(part, pd.DataFrame) for part in parts):
        if isinstance(other, dict | pd.Series) and getattr(other, "name", None) is None and not ignore_index:
            raise TypeError("Can only append a Series if ignore_index=True or if the Series has a name")
        if isinstance(other, pd.Series):
            # A tuple as the name must stay one label.
            label = pd.Index([other.name], name=self.index.name, tupleize_cols=self.index.nlevels > 1)
            parts = [other.to_frame().T.infer_objects().set_axis(label)]
        else:
            parts = [pd.DataFrame(parts)]
    join = dtypes.concat(pd.concat)
    return join([self, *parts], ignore_index=ignore_index, verify_integrity=verify_integrity, sort=bool(sort))


def as_matrix(self: Any, columns: Any = None) -> np.ndarray:
    return (self if columns is None else self[list(columns)]).to_numpy(copy=True)


def get_value(self: Any, index: Any, col: Any) -> Any:
    return self.at[index, col]


def set_value(self: Any, index: Any, col: Any, value: Any) -> Any:
    views.writing(dtypes.truncating(operator.setitem))(self.at, (index, col), value)
    return self


def lookup(self: pd.DataFrame, row_labels: Any, col_labels: Any) -> np.ndarray:
    return np.array([self.at[row, column] for row, column in zip(row_labels, col_labels, strict=True)])


def mad(self: Any, axis: Any = 0) -> Any:
    data = self.select_dtypes(["number", "bool"]) if self.ndim == 2 else self
    data = data.T if axis in (1, "columns") else data
    return (data - data.mean()).abs().mean()


def ravel(self: pd.Series) -> np.ndarray:
    return self.to_numpy(copy=True)


def value_counts(values: Any, **kwargs: Any) -> pd.Series:
    return pd.Series(values).value_counts(**kwargs).rename(getattr(values, "name", None)).rename_axis(None)


def _rolling(statistic: str) -> Callable[..., Any]:
    def rolling(arg: Any, window: int, min_periods: int | None = None, *, center: bool = False) -> Any:
        is_array = isinstance(arg, np.ndarray)
        labelled = (pd.Series if arg.ndim == 1 else pd.DataFrame)(arg) if is_array else arg
        result = getattr(labelled.rolling(window, min_periods, center), statistic)()
        return result.to_numpy(copy=True) if is_array else result

    return rolling


rolling_max, rolling_mean, rolling_min, rolling_std, rolling_sum = map(_rolling, ("max", "mean", "min", "std", "sum"))


def is_position(axis: pd.Index, key: Any) -> bool:
    """Integers counted as positions, unless the labels were numbers too."""
    if isinstance(key, slice):
        integers = all(end is None or is_integer(end) for end in (key.start, key.stop))
    elif is_list_like(key):
        integers = not isinstance(key, tuple) and len(key) > 0 and all(map(is_integer, key))
    else:
        integers = is_integer(key)
    if not integers or not len(axis) or isinstance(axis, pd.IntervalIndex | pd.CategoricalIndex):
        return False
    labels = axis.get_level_values(0)
    return not is_numeric_dtype(labels) and "integer" not in labels.inferred_type


class _MixedIndexer:
    """`.ix`: by label, or by position where the labels are not numbers."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __getitem__(self, key: Any) -> Any:
        return views.viewing(operator.getitem)(self._data.loc, self._labels(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        views.writing(operator.setitem)(self._data.loc, self._labels(key), value)

    def _labels(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) > self._data.ndim:
            return key
        labels = tuple(
            axis[part] if is_position(axis, part) else part for axis, part in zip(self._data.axes, keys, strict=False)
        )
        return labels if len(labels) > 1 else labels[0]


ix = property(_MixedIndexer)
