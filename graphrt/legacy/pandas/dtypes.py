"""The dtypes that pandas gave: objects for text, nanoseconds for times, and columns that widen to fit a value."""

from __future__ import annotations

import contextlib
import contextvars
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.core import indexing
from pandas.core.indexes.accessors import DatetimeProperties
from pandas.core.internals.blocks import Block

from graphrt._patching.patches import patch
from graphrt.legacy.pandas.adapting import BOTH, MAJOR, Function, adapt, after

_DATE_PARTS = "year month day hour minute second microsecond dayofweek weekday dayofyear quarter days_in_month"
_upcasting = contextvars.ContextVar("upcasting", default=False)


def install() -> None:
    if MAJOR >= 3:
        # pandas has only one switch for the process. Libraries still have to work with pandas 2, which had it off.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pd.set_option("future.infer_string", False)
        patch(Block, "coerce_to_target_dtype", wrap=_widening)
    adapt(pd, "date_range read_csv read_table to_datetime to_timedelta", after(_in_nanoseconds))
    adapt(BOTH, "__init__", _constructor)
    adapt((*BOTH, pd.DatetimeIndex, pd.TimedeltaIndex), "astype", _astype)
    adapt((pd.Series, pd.DatetimeIndex), "values to_numpy", after(_in_nanoseconds))
    adapt((DatetimeProperties, pd.DatetimeIndex), _DATE_PARTS, after(_in_int64))
    for name in ("week", "weekofyear"):
        patch(DatetimeProperties, name, property(_week), old_only=True)
    adapt((pd.Series, indexing._AtIndexer, indexing._iAtIndexer), "__setitem__", truncating)
    adapt(pd, "get_dummies", _get_dummies)
    adapt(pd, "concat", concat)
    adapt(BOTH, "bfill ffill fillna replace", _inferring)


@contextlib.contextmanager
def upcasting() -> Iterator[None]:
    token = _upcasting.set(True)
    try:
        yield
    finally:
        _upcasting.reset(token)


def _widening(real: Function) -> Function:
    """A value that old code stores in a column of too narrow a dtype widens the column."""
    return lambda self, other, raise_on_upcast: real(self, other, raise_on_upcast and not _upcasting.get())


def truncating(real: Function) -> Function:
    """series[key] = 0.5 and .at[] cut a float to fit an integer that is there."""

    def __setitem__(self: Any, key: Any, value: Any) -> None:
        if isinstance(value, float | np.floating) and np.isfinite(value) and not isinstance(key, slice):
            with contextlib.suppress(LookupError, TypeError, ValueError, pd.errors.InvalidIndexError):
                value = int(value) if isinstance(self[key], np.integer) else value
        real(self, key, value)

    return __setitem__


def _is_coarse(dtype: Any) -> bool:
    return dtype.kind in "mM" and "[ns" not in str(dtype) and not isinstance(dtype, pd.ArrowDtype)


def _in_nanoseconds(value: Any) -> Any:
    """Times are in nanoseconds."""
    with contextlib.suppress(pd.errors.OutOfBoundsDatetime, pd.errors.OutOfBoundsTimedelta):
        if isinstance(value, pd.DataFrame):
            for at in [at for at, dtype in enumerate(value.dtypes) if _is_coarse(dtype)]:
                value.isetitem(at, _in_nanoseconds(value.iloc[:, at]))
            if _is_coarse(value.index.dtype):
                value.index = _in_nanoseconds(value.index)
        elif isinstance(value, np.ndarray) and _is_coarse(value.dtype):
            return value.astype(f"{value.dtype.kind}8[ns]")
        elif isinstance(value, pd.Series | pd.Index) and _is_coarse(value.dtype):
            return (value.dt if isinstance(value, pd.Series) else value).as_unit("ns")
    return value


def _constructor(real: Function) -> Function:
    """Shares an array that it is given, holds times in nanoseconds, and makes an empty Series of floats."""

    def __init__(self: Any, data: Any = None, *args: Any, **kwargs: Any) -> None:
        if len(args) < 2:
            if isinstance(data, np.ndarray) and data.flags.writeable:
                kwargs.setdefault("copy", False)
            elif isinstance(self, pd.Series) and (data is None or (isinstance(data, list | dict) and not data)):
                kwargs["dtype"] = kwargs.get("dtype") or np.float64
        real(self, data, *args, **kwargs)
        if any(_is_coarse(block.dtype) for block in self._mgr.blocks):
            self._mgr = _in_nanoseconds(self)._mgr

    return __init__


def _astype(real: Function) -> Function:
    """Times count in nanoseconds, and "timedelta64[D]" gives whole days."""

    def call(self: Any, dtype: Any, *args: Any, **kwargs: Any) -> Any:
        unit = re.fullmatch(r"(?:timedelta64|m8)\[(\w+)\]", dtype) if isinstance(dtype, str) else None
        if unit and unit[1] != "ns" and getattr(self, "dtype", np.dtype(object)).kind == "m":
            return np.floor(self / np.ones((), f"m8[{unit[1]}]").astype("m8[ns]")[()])
        return real(self if self.ndim == 2 else _in_nanoseconds(self), dtype, *args, **kwargs)

    return call


def _in_int64(part: Any) -> Any:
    """The parts of a date are int64."""
    return part.astype(np.int64) if part.dtype == np.int32 else part


def _week(dates: Any) -> pd.Series:
    """Now a column of isocalendar()."""
    weeks = dates.isocalendar().week.rename(dates.name)
    return weeks.astype(np.float64 if weeks.hasnans else np.int64)


def _get_dummies(real: Function) -> Function:
    """Gives uint8, not bool."""
    return lambda *args, dtype=None, **kwargs: real(*args, dtype=np.uint8 if dtype is None else dtype, **kwargs)


def concat(real: Function) -> Function:
    """A frame with no rows has no say in the dtype of floats."""

    def call(objs: Any, *args: Any, **kwargs: Any) -> Any:
        objs = objs if hasattr(objs, "keys") else list(objs)
        result = real(objs, *args, **kwargs)
        if isinstance(objs, list) and result.ndim == 2 and any(part is not None and not len(part) for part in objs):
            for at in np.flatnonzero(result.dtypes == np.dtype(object)):
                if (column := result.iloc[:, at].infer_objects()).dtype.kind == "f":
                    result.isetitem(at, column)
        return result

    return call


def _inferring(real: Function) -> Function:
    """A column of objects that holds only numbers afterwards becomes a column of numbers."""

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        with upcasting():
            result = real(self, *args, **kwargs)
        if not kwargs.get("inplace"):
            return result if result is None else result.infer_objects()
        if any(block.dtype == object for block in self._mgr.blocks):
            inferred = self.infer_objects()
            if np.any(np.asarray(inferred.dtypes != self.dtypes)):
                self._mgr = inferred._mgr
        return None

    return call
