"""Arguments that pandas now refuses, or reads differently."""

from __future__ import annotations

import inspect
import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.core.strings.accessor import StringMethods

from graphrt._patching.patches import patch
from graphrt.legacy.pandas.adapting import BOTH, MAJOR, Function, adapt
from graphrt.legacy.pandas.removed import is_position

_FREQUENCIES = {
    "M": "ME",
    "Q": "QE",
    "A": "YE",
    "Y": "YE",
    "BM": "BME",
    "BQ": "BQE",
    "SM": "SME",
    "AS": "YS",
    "H": "h",
    "BH": "bh",
    "T": "min",
    "S": "s",
    "L": "ms",
    "U": "us",
    "N": "ns",
}
_FILLS = {"pad": "ffill", "backfill": "bfill"}


def install() -> None:
    adapt(pd, "concat read_csv read_table read_excel", _by_position)
    adapt(
        BOTH,
        "all any bfill clip drop drop_duplicates dropna ffill interpolate mask reset_index set_index "
        "sort_index sort_values where groupby to_csv",
        _by_position,
    )
    adapt(StringMethods, "split rsplit", _by_position)
    adapt(pd, "read_csv read_table", _reader)
    adapt(BOTH, "fillna", _fillna)
    adapt(BOTH, "to_csv", _to_csv)
    adapt(pd.DataFrame, "pivot", _pivot)
    adapt(pd.Series, "between", _between)
    adapt(pd.Series, "__getitem__ get", _item)
    adapt(pd.Series, "__setitem__", _set_item)
    adapt((pd.Index, pd.RangeIndex), "__getitem__", _new_axis)
    adapt(pd.Index, "__and__ __or__ __xor__", _set_operation)
    adapt(StringMethods, "replace", _replace_text)
    adapt(pd, "to_datetime", _to_datetime)
    if MAJOR >= 3:
        adapt(pd, "date_range bdate_range", _frequency)
        adapt(BOTH, "asfreq resample", _frequency)
    for old, new in _FILLS.items():
        for cls in (pd.api.typing.Resampler, pd.api.typing.DataFrameGroupBy, pd.api.typing.SeriesGroupBy):
            patch(cls, old, getattr(cls, new), why=f"Now called {new}.", old_only=True)


def _by_position(real: Function) -> Function:
    """Takes by position what now has to be named."""
    parameters = inspect.signature(real).parameters.values()
    named = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    positions = sum(parameter.kind is parameter.POSITIONAL_OR_KEYWORD for parameter in parameters)

    def call(*args: Any, **kwargs: Any) -> Any:
        # Further on, parameters have come and gone, so a position would be a guess.
        if positions < len(args) <= positions + min(len(named), 2):
            return real(*args[:positions], **dict(zip(named, args[positions:], strict=False)), **kwargs)
        return real(*args, **kwargs)

    return call


def _reader(real: Function) -> Function:
    """Takes delim_whitespace=, error_bad_lines= and squeeze=, and reads "None" as text."""
    missing = sorted(pd.io.parsers.readers.STR_NA_VALUES - {"None"})

    def call(*args: Any, **kwargs: Any) -> Any:
        if kwargs.pop("delim_whitespace", False):
            kwargs["sep"] = r"\s+"
        warn, squeeze = kwargs.pop("warn_bad_lines", True), kwargs.pop("squeeze", False)
        if not kwargs.pop("error_bad_lines", True):
            kwargs["on_bad_lines"] = "warn" if warn else "skip"
        more = kwargs.get("na_values")
        if kwargs.get("keep_default_na", True) and not isinstance(more, dict):
            more = [] if more is None else list(more) if pd.api.types.is_list_like(more) else [more]
            kwargs.update(keep_default_na=False, na_values=[*missing, *more])
        frame = real(*args, **kwargs)
        return frame.squeeze("columns") if squeeze else frame

    return call


def _fillna(real: Function) -> Function:
    """Takes method=."""

    def call(self: Any, value: Any = None, method: str | None = None, *args: Any, **kwargs: Any) -> Any:
        kwargs.update(zip(("axis", "inplace", "limit"), args, strict=False))
        if method is None:
            return real(self, value, **kwargs)
        return getattr(self, _FILLS.get(method, method))(**kwargs)

    return call


def _to_csv(real: Function) -> Function:
    """Takes line_terminator=."""
    return lambda *args, line_terminator=None, **kwargs: real(*args, **{"lineterminator": line_terminator} | kwargs)


def _pivot(real: Function) -> Function:
    """Takes index, columns and values by position."""
    return lambda self, *args, **kwargs: real(
        self, **dict(zip(("index", "columns", "values"), args, strict=False)), **kwargs
    )


def _between(real: Function) -> Function:
    """Takes a bool for `inclusive`."""
    words: dict[object, str] = {True: "both", False: "neither"}
    return lambda self, left, right, inclusive=True: real(self, left, right, words.get(inclusive, inclusive))


def _item(real: Function) -> Function:
    """Integers count as positions unless the labels are numbers, and series[:, None] gives an array."""

    def call(self: pd.Series, key: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(key, slice):
            return self.loc[key] if self.index.dtype.kind == "f" else real(self, key)
        if isinstance(key, tuple) and any(part is None for part in key) and self.index.nlevels == 1:
            return self.to_numpy(copy=True)[key]
        if is_position(self.index, key) and (real.__name__ != "get" or np.max(np.abs(key)) < len(self)):
            return self.iloc[key]
        return real(self, key, *args, **kwargs)

    return call


def _set_item(real: Function) -> Function:
    """Integers count as positions, unless the labels are numbers."""

    def call(self: pd.Series, key: Any, value: Any) -> None:
        if not isinstance(key, slice) and is_position(self.index, key) and np.max(key) < len(self):
            self.iloc[key] = value
        else:
            real(self, key, value)

    return call


def _new_axis(real: Function) -> Function:
    """index[:, None] gives an array."""
    return lambda self, key: np.array(self)[key] if isinstance(key, tuple) and len(key) > 1 else real(self, key)


def _set_operation(real: Function) -> Function:
    """&, | and ^ of an Index work on sets."""
    name = {"__and__": "intersection", "__or__": "union", "__xor__": "symmetric_difference"}[real.__name__]
    return lambda self, other: getattr(self, name)(other)


def _replace_text(real: Function) -> Function:
    """The pattern is a regular expression, unless it is a single character."""

    def call(self: Any, pat: Any, repl: Any, *args: Any, **kwargs: Any) -> Any:
        if len(args) < 4:
            is_plain = isinstance(pat, str) and len(pat) == 1 and not callable(repl) and not args and not kwargs
            kwargs.setdefault("regex", not is_plain)
        return real(self, pat, repl, *args, **kwargs)

    return call


def _to_datetime(real: Function) -> Function:
    """Each date is read by itself, not in the format of the first."""

    def call(arg: Any, *args: Any, infer_datetime_format: bool = False, **kwargs: Any) -> Any:
        is_text = pd.api.types.is_list_like(arg) and np.ndim(arg) == 1 and pd.api.types.infer_dtype(arg) == "string"
        if is_text and not args and not infer_datetime_format and not {"format", "unit"} & kwargs.keys():
            kwargs["format"] = "mixed"
        return real(arg, *args, **kwargs)

    return call


def _frequency(real: Function) -> Function:
    """Takes the old letters for frequencies, such as M, H and T."""
    names = list(inspect.signature(real).parameters)
    name = "rule" if "rule" in names else "freq"

    def today(text: Any) -> Any:
        is_text = isinstance(text, str)
        return (
            re.sub(r"(?<![-A-Za-z])[A-Za-z]+", lambda word: _FREQUENCIES.get(word[0], word[0]), text)
            if is_text
            else text
        )

    def call(*args: Any, **kwargs: Any) -> Any:
        given = (today(arg) if at == names.index(name) else arg for at, arg in enumerate(args))
        return real(*given, **{key: today(value) if key == name else value for key, value in kwargs.items()})

    return call
