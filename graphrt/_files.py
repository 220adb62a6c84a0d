"""Atomic writes: a failure or Ctrl-C leaves what was there before."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from graphrt.errors import GraphrtError


@contextlib.contextmanager
def staging_folder(target: Path) -> Iterator[Path]:
    """A temporary folder beside `target`, so that moving out of it is a rename."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=".graphrt-", dir=target.parent))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise GraphrtError(
            f"Cannot write {target}: {error.strerror or error}. Choose a writable place with enough free space."
        ) from error


def write_atomically(target: str | os.PathLike[str], content: bytes) -> None:
    target = Path(target)
    with staging_folder(target) as folder:
        staged = folder / target.name
        with staged.open("wb") as file:
            file.write(content)
            os.fsync(file.fileno())
        os.replace(staged, target)
