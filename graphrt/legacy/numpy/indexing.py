"""A list as a multi-index: a[[rows, columns]] meant a[rows, columns]. Today it quietly picks whole rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from graphrt._patching.callers import called_by_old_code
from graphrt._patching.patches import patch
from graphrt.legacy.numpy import ragged, relay

_MAX_DIMENSIONS = 32
_PLAIN = frozenset({int, bool, str, np.int64, np.int32})


def install() -> None:
    patch(np.ndarray, "__getitem__", wrap=_reading)
    patch(np.ndarray, "__setitem__", wrap=_writing)
    relay.warnings_from(__name__, __file__)


def _is_multi_index(index: list[Any]) -> bool:
    return len(index) <= _MAX_DIMENSIONS and not _PLAIN.issuperset(map(type, index)) and any(
        isinstance(item, NoneType | EllipsisType | slice | np.ndarray | Sequence) and not isinstance(item, str)
        for item in index
    )


def _reading(get: Callable[[np.ndarray, Any], Any]) -> Callable[[np.ndarray, Any], Any]:
    """A list of slices, arrays or lists is a multi-index. (Old code only.)"""

    def __getitem__(self: np.ndarray, index: Any) -> Any:
        if type(index) is list and _is_multi_index(index) and called_by_old_code():
            index = tuple(index)
        return get(self, index)

    return __getitem__


def _writing(put: Callable[[np.ndarray, Any, Any], None]) -> Callable[[np.ndarray, Any, Any], None]:
    """A list can be a multi-index, integers wrap around, and arrays of one count as numbers. (Old code only.)"""

    def __setitem__(self: np.ndarray, index: Any, value: Any) -> None:
        if type(index) is list and _is_multi_index(index) and called_by_old_code():
            index = tuple(index)
        try:
            return put(self, index, value)
        except (ValueError, OverflowError) as error:
            if isinstance(value, np.ndarray) or not called_by_old_code():
                raise
            value = ragged.converted(value, self.dtype, error)
        put(self, index, value)

    return __setitem__
