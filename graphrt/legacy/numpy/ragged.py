"""Arrays of objects from nested sequences of unequal shape, such as a batch of (state, action, reward) tuples."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

_REFUSALS = ("element with a sequence", "symbolic", "Keras", "could not broadcast input array")
ERRORS = (ValueError, NotImplementedError, TypeError, OverflowError)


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


def converted(value: Any, dtype: Any, error: Exception) -> np.ndarray:
    """What np.array(value, dtype) gave, where today's NumPy raised `error`. Raises it if the old one refused too."""
    if isinstance(error, OverflowError) and "out of bounds" in str(error):
        return np.asarray(value).astype(dtype)
    if was_accepted(error) and is_sequence(value):
        objects = object_array(value)
        if dtype is None or np.dtype(dtype) == object:
            return objects
        # An array of size one counted as a number: np.array([0.5, np.array([1.0])], "float32").
        items = [item.item() if isinstance(item, np.ndarray) and item.size == 1 else item for item in objects.flat]
        if all(map(np.isscalar, items)):
            return np.array(items, dtype).reshape(objects.shape)
    raise error


def construct(scalar_type: type, value: Any) -> Any:
    """What np.uint8(value) and its like gave."""
    try:
        return np.array(value, scalar_type)[()]
    except ERRORS as error:
        return converted(value, scalar_type, error)[()]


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
