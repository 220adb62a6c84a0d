"""Files and datasets as h5py 2 opened and read them."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np

from graphrt._patching.patches import patch


def restore() -> None:
    patch(h5py.File, "__init__", wrap=_writable_by_default, old_only=True)
    patch(h5py.Dataset, "__getitem__", wrap=_giving_text, old_only=True)
    patch(h5py.Dataset, "value", property(lambda dataset: _as_text(dataset, dataset[()])), old_only=True,
          why="The whole dataset.")


def _writable_by_default(open_file: Callable[..., None]) -> Callable[..., None]:
    """With no mode, a file is made if it is missing, and is writable if it can be."""

    def __init__(self: h5py.File, name: Any, mode: str | None = None, *args: Any, **kwargs: Any) -> None:
        if mode is None and isinstance(name, str | bytes | os.PathLike):
            try:
                return open_file(self, name, "a", *args, **kwargs)
            except OSError:
                if not os.path.exists(name):
                    raise
        return open_file(self, name, mode or "r", *args, **kwargs)

    return __init__


def _giving_text(read: Callable[..., object]) -> Callable[..., object]:
    """What was stored as str comes back as str."""

    def __getitem__(self: h5py.Dataset, *args: Any, **kwargs: Any) -> object:
        return _as_text(self, read(self, *args, **kwargs))

    return __getitem__


def _as_text(dataset: h5py.Dataset, value: Any) -> object:
    text = h5py.check_string_dtype(dataset.dtype)
    if text is None or text.length is not None or text.encoding != "utf-8":
        return value
    return np.frompyfunc(bytes.decode, 1, 1)(value) if isinstance(value, np.ndarray) else value.decode()
