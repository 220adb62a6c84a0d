"""Text as editors save it, and atomic writes: a failure or Ctrl-C leaves what was there before."""

from __future__ import annotations

import codecs
import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from graphrt.errors import GraphrtError


def decode_text(content: bytes) -> str:
    """UTF-8 with or without a BOM, UTF-16 with one, or else Windows-1252; any line ends."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", errors="replace")
    else:
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = content.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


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
