"""What pandas 0.2x offered and pandas 2 and 3 do not."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_integer, is_list_like, is_numeric_dtype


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
    return pd.concat([self, *parts], ignore_index=ignore_index, verify_integrity=verify_integrity, sort=bool(sort))


def as_matrix(self: Any, columns: Any = None) -> np.ndarray:
    return (self if columns is None else self[list(columns)]).to_numpy(copy=True)


def get_value(self: Any, index: Any, col: Any) -> Any:
    return self.at[index, col]


def set_value(self: Any, index: Any, col: Any, value: Any) -> Any:
    self.at[index, col] = value
    return self


def drop(self: Any, labels: Any = None, axis: Any = 0, **kwargs: Any) -> Any:
    return self.drop(labels, axis=axis, **kwargs)


def fillna(self: Any, value: Any = None, method: str | None = None, **kwargs: Any) -> Any:
    if method is None:
        return self.fillna(value, **kwargs)
    return getattr(self, {"pad": "ffill", "backfill": "bfill"}.get(method, method))(**kwargs)


def concat(objs: Any, axis: Any = 0, **kwargs: Any) -> Any:
    return pd.concat(objs, axis=axis, **kwargs)


def value_counts(values: Any, **kwargs: Any) -> pd.Series:
    return pd.Series(values).value_counts(**kwargs)


def _rolling(statistic: str) -> Callable[..., Any]:
    def rolling(arg: Any, window: int, min_periods: int | None = None, *, center: bool = False) -> Any:
        is_array = isinstance(arg, np.ndarray)
        labelled = (pd.Series if arg.ndim == 1 else pd.DataFrame)(arg) if is_array else arg
        result = getattr(labelled.rolling(window, min_periods, center), statistic)()
        return result.to_numpy(copy=True) if is_array else result

    return rolling


rolling_max, rolling_mean, rolling_min, rolling_std, rolling_sum = map(_rolling, ("max", "mean", "min", "std", "sum"))


def _reader(read: Callable[..., Any]) -> Callable[..., Any]:
    def old_read(filepath_or_buffer: Any, *sep: str, **kwargs: Any) -> Any:
        if kwargs.pop("delim_whitespace", False):
            sep = (r"\s+",)
        if sep:
            (kwargs["sep"],) = sep
        warn, squeeze = kwargs.pop("warn_bad_lines", True), kwargs.pop("squeeze", False)
        if not kwargs.pop("error_bad_lines", True):
            kwargs["on_bad_lines"] = "warn" if warn else "skip"
        frame = read(filepath_or_buffer, **kwargs)
        return frame.squeeze("columns") if squeeze else frame

    return old_read


read_csv = _reader(pd.read_csv)
read_table = _reader(pd.read_table)


def series_item(self: pd.Series, key: Any) -> Any:
    return self.iloc[key] if not isinstance(key, slice) and _is_position(self.index, key) else self[key]


def _is_position(axis: pd.Index, key: Any) -> bool:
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
        return self._data.loc[self._labels(key)]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._data.loc[self._labels(key)] = value

    def _labels(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) > self._data.ndim:
            return key
        labels = tuple(
            axis[part] if _is_position(axis, part) else part for axis, part in zip(self._data.axes, keys, strict=False)
        )
        return labels if len(labels) > 1 else labels[0]


ix = property(_MixedIndexer)
