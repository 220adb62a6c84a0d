"""Strings in HDF5 attributes, as h5py 2 read and wrote them."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from graphrt._patching.callers import called_by_old_code


def restore(h5py: Any) -> None:
    read, write = h5py.AttributeManager.__getitem__, h5py.AttributeManager.__setitem__

    def __getitem__(attributes: Any, name: str) -> Any:
        value = read(attributes, name)
        if not called_by_old_code():
            return value
        text = h5py.check_string_dtype(attributes.get_id(name).dtype)
        by_keras = sys._getframe(1).f_globals.get("__name__", "").startswith("keras.")
        if text is None or text.length is not None or (text.encoding != "ascii" and not by_keras):
            return value
        encoded = np.char.encode(np.asarray(value, str), "utf-8", "surrogateescape")
        return encoded if encoded.ndim else encoded.item()

    def __setitem__(attributes: Any, name: str, value: Any) -> None:
        if isinstance(value, list | tuple) and value and isinstance(value[0], bytes) and called_by_old_code():
            value = np.array(value)
        write(attributes, name, value)

    h5py.AttributeManager.__getitem__, h5py.AttributeManager.__setitem__ = __getitem__, __setitem__
