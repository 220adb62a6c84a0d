"""Recognises a repeated call by the identity of its fetches and feed keys."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any

import tensorflow as tf

_LEAVES = (str, tf.Tensor, tf.Operation, tf.Variable, tf.SparseTensor, tf.IndexedSlices)
_LEAF_TYPES: set[type] = set()  # Those seen so far, for speed.


def key_of(structure: Any) -> Any:
    """Holds ids, so whoever keeps a key must keep a snapshot() too, or the ids could be reused."""
    kind = type(structure)
    if kind in _LEAF_TYPES:
        return id(structure)
    if kind is list or isinstance(structure, tuple):
        return (kind, *map(key_of, structure))
    if kind is dict or kind is OrderedDict:
        return (kind, key_of(list(structure)), key_of(list(structure.values())))
    if kind is str:
        return structure
    _LEAF_TYPES.add(kind)
    return id(structure)


def snapshot(structure: Any) -> Any:
    """A copy that later changes to the user's lists and dicts don't reach."""
    kind = type(structure)
    if kind is dict or kind is OrderedDict:
        return kind((key, snapshot(value)) for key, value in structure.items())
    if kind is list or kind is tuple:
        return kind(map(snapshot, structure))
    return (
        kind._make(map(snapshot, structure)) if isinstance(structure, tuple) and hasattr(kind, "_make") else structure
    )


def is_understood(structure: Any) -> bool:
    """Any other container could change its contents and keep its id."""
    kind = type(structure)
    if kind is dict or kind is OrderedDict:
        return all(map(is_understood, structure.values()))
    if kind is list or kind is tuple or (isinstance(structure, tuple) and hasattr(kind, "_make")):
        return all(map(is_understood, structure))
    return isinstance(structure, _LEAVES)
