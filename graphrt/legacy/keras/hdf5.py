"""Strings in HDF5 attributes, as h5py 2 read and wrote them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from graphrt._patching.patches import patch

if TYPE_CHECKING:
    from h5py import AttributeManager

# Later releases of Keras store these as str.
_DECODED_BY_KERAS = ("backend", "keras_version", "layer_names", "model_config", "training_config", "weight_names")


def restore(h5py: ModuleType) -> None:
    patch(h5py.AttributeManager, "__getitem__", wrap=_giving_bytes, old_only=True)
    patch(h5py.AttributeManager, "__setitem__", wrap=_with_fixed_length, old_only=True)
    patch(h5py.File, "fid", property(lambda file: file.id), why="Keras's way to save a model to bytes goes through it.")


def _giving_bytes(read: Callable[..., object]) -> Callable[..., object]:
    """What was stored as bytes comes back as bytes."""

    def __getitem__(attributes: AttributeManager, name: str) -> object:
        value = read(attributes, name)
        text = sys.modules["h5py"].check_string_dtype(attributes.get_id(name).dtype)
        if text is None or text.length is not None or not isinstance(value, str | np.ndarray):
            return value
        by_keras = sys._getframe(1).f_globals.get("__name__", "").startswith("keras.")
        if text.encoding != "ascii" and not (by_keras and name in _DECODED_BY_KERAS):
            return value
        encoded = np.char.encode(np.asarray(value, str), "utf-8", "surrogateescape")
        return encoded if encoded.ndim else encoded.item()

    return __getitem__


def _with_fixed_length(write: Callable[..., None]) -> Callable[..., None]:
    """A list of bytes is stored as strings of one length, the only kind that Keras can read on h5py 2."""

    def __setitem__(attributes: AttributeManager, name: str, value: object) -> None:
        if isinstance(value, list | tuple) and value and isinstance(value[0], bytes):
            value = np.array(value)
        write(attributes, name, value)

    return __setitem__
