"""Small things from gym.utils and gym.logger that other packages import."""

from __future__ import annotations

import atexit
import contextlib
import itertools
import os
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import IO, Any

import gym
import numpy as np

from graphrt._files import staging_folder


class Closer:
    """Closes, when the process ends, the registered objects that are still alive."""

    def __init__(self, atexit_register: bool = True) -> None:
        self.closeables: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._numbers = itertools.count()
        if atexit_register:
            atexit.register(self.close)

    def register(self, closeable: Any) -> int:
        number = next(self._numbers)
        self.closeables[number] = closeable
        return number

    def unregister(self, id: int) -> None:
        self.closeables.pop(id, None)

    def close(self) -> None:
        for closeable in list(self.closeables.values()):
            closeable.close()


@contextlib.contextmanager
def atomic_write(filepath: str, binary: bool = False, fsync: bool = False) -> Iterator[IO[Any]]:
    with staging_folder(Path(filepath)) as folder:
        with open(folder / "file", "wb" if binary else "w") as file:
            yield file
            if fsync:
                file.flush()
                os.fsync(file.fileno())
        os.replace(folder / "file", filepath)


def json_encode_np(obj: Any) -> Any:
    return obj.tolist() if isinstance(obj, (np.ndarray, np.generic)) else obj


def reraise(prefix: str | None = None, suffix: str | None = None) -> None:
    """Raise again the exception being handled, with more words around its message."""
    error = sys.exc_info()[1]
    raise gym.error.Error("\n\n".join(str(part) for part in (prefix, error, suffix) if part)) from error


def undo_logger_setup() -> None:
    """gym 0.9 added a handler to the root logger, and this took it off. gym adds none now, so that holds already."""


class _Logger(ModuleType):
    MIN_LEVEL = property(lambda logger: logger.min_level, lambda logger, level: logger.set_level(level))


def restore() -> None:
    gym.logger.__class__ = _Logger
    gym.logger.warning = gym.logger.warn  # Up to 0.9.4 it was a logging.Logger.
