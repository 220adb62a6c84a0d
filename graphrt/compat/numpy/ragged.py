"""Arrays of objects from nested sequences of unequal shape, such as a batch of (state, action, reward) tuples."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

_REFUSALS = ("inhomogeneous", "symbolic", "Keras", "could not broadcast input array")
ERRORS = (ValueError, NotImplementedError, TypeError)


def was_accepted(error: Exception) -> bool:
    """Whether this is how today's NumPy refuses a ragged sequence, or one of graph tensors."""
    return any(words in str(error) for words in _REFUSALS)


def as_array(value: Any) -> Any:
    """An object array if `value` is a sequence that NumPy now refuses; otherwise `value` itself."""
    if is_sequence(value):
        try:
            np.asarray(value)
        except ERRORS as error:
            if was_accepted(error):
                return object_array(value)
    return value


def object_array(value: Any) -> np.ndarray:
    """Has as many dimensions as all the items agree on."""
    shape, items = [], [value]
    while items and all(map(is_sequence, items)) and len({len(item) for item in items}) == 1:
        shape.append(len(items[0]))
        items = [child for item in items for child in item]
    return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)


def is_sequence(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    if isinstance(value, str | bytes | Mapping) or not hasattr(value, "__getitem__"):
        return False
    try:
        len(value)
    except TypeError:  # A graph tensor or a scalar.
        return False
    return True
