"""np.load as it was until NumPy 1.16.2, for files that hold objects, but without running code from them."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from types import ModuleType
from typing import IO, Any

import numpy as np
from numpy.lib.npyio import NpzFile

from graphrt import _plain_pickle
from graphrt._patching.patches import patch


def load(
    file: Any, mmap_mode: Any = None, allow_pickle: bool | None = None, fix_imports: bool = True,
    encoding: Any = "latin1", **options: Any,
) -> Any:
    """A dict of weights or a ragged array needs no allow_pickle=True. Other objects still do."""
    start = file.tell() if hasattr(file, "read") else 0
    try:
        loaded = np.load(file, mmap_mode, bool(allow_pickle), fix_imports, encoding, **options)
    except ValueError as error:
        if allow_pickle is not None or "allow_pickle" not in str(error):
            raise
    else:
        if allow_pickle is None and isinstance(loaded, NpzFile):
            loaded.__class__ = _PlainNpzFile
        return loaded
    with contextlib.nullcontext(file) if hasattr(file, "read") else open(os.fspath(file), "rb") as stream:
        return _load_plain(stream, start, encoding)


def _load_plain(stream: IO[bytes], start: int, encoding: str) -> Any:
    stream.seek(start)
    is_npy = stream.read(6) == np.lib.format.MAGIC_PREFIX
    stream.seek(start)
    with _with_advice():
        return (_plain_pickle.load_npy if is_npy else _plain_pickle.load)(stream, encoding=encoding)


@contextlib.contextmanager
def _with_advice() -> Iterator[None]:
    try:
        yield
    except _plain_pickle.NotPlainError as error:
        raise _plain_pickle.NotPlainError(f"{error} If you trust it, pass allow_pickle=True to np.load.") from None


class _PlainNpzFile(NpzFile):
    def __getitem__(self, key: str) -> Any:
        try:
            return super().__getitem__(key)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
        assert self.zip is not None and self.pickle_kwargs is not None
        with self.zip.open(key if key in self.zip.namelist() else f"{key}.npy") as member:
            return _load_plain(member, 0, self.pickle_kwargs["encoding"])


def add_old_constructor(random: ModuleType) -> None:
    patch(random, "__RandomState_ctor", lambda: np.random.RandomState(0), why="NumPy 1.16's pickles ask for it.")
