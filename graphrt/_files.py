"""Paths as people type them, and atomic writes: a failure, Ctrl-C or a kill leaves what was there before."""

from __future__ import annotations

import contextlib
import os
import platform
import re
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

from graphrt.errors import GraphrtError, ModelError

_STAGING = ".graphrt-"
_ABANDONED_AFTER_SECONDS = 24 * 3600


def local_path(given: str | os.PathLike[str]) -> Path:
    """Backslashes part folders, as on Windows, unless a file really has one in its name."""
    text = os.fsdecode(given)
    return Path(text.replace("\\", "/") if "\\" in text and not os.path.lexists(text) else text).expanduser()


def as_text(content: bytes) -> str:
    """Text as editors and PowerShell save it."""
    import charset_normalizer

    return str(charset_normalizer.from_bytes(content, threshold=1.0, cp_isolation=["utf_8", "utf_16", "cp1252"]).best())


def require_real_content(path: Path) -> bytes:
    """The first bytes of a model's file."""
    with path.open("rb") as file:
        head = file.read(64)
    if head.startswith(b"version https://git-lfs"):
        raise ModelError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    return head


def visible_entries(folder: Path) -> list[Path]:
    """Without the `._` files that macOS leaves on other file systems, and graphrt's own staging folders."""
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith(("._", _STAGING)))


@contextlib.contextmanager
def staging_folder(target: Path) -> Iterator[Path]:
    """A temporary folder beside `target`, so that moving out of it is a rename."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _clear_abandoned(target.parent)
        folder = Path(tempfile.mkdtemp(prefix=f"{_STAGING}{_machine()}-{os.getpid()}-", dir=target.parent))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise GraphrtError(
            f"Cannot write {target}: {error.strerror or error}. Choose a writable place with enough free space."
        ) from error


def _machine() -> str:
    return f"{zlib.crc32(platform.node().encode()):08x}"


def _clear_abandoned(parent: Path) -> None:
    """Those of a dead process of this machine, and any that is a day old."""
    for folder in parent.glob(f"{_STAGING}*-*-*"):
        import psutil

        owner = re.match(rf"{_STAGING}([0-9a-f]{{8}})-(\d+)-", folder.name)
        with contextlib.suppress(OSError):
            is_old = time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_SECONDS
            if owner and (is_old or (owner[1] == _machine() and not psutil.pid_exists(int(owner[2])))):
                shutil.rmtree(folder, ignore_errors=True)


def make_durable(staged: Path, like: Path) -> None:
    """Syncs a finished file, and gives it the permissions of the one that it will replace."""
    with staged.open("r+b") as file:
        os.fsync(file.fileno())
    with contextlib.suppress(FileNotFoundError):
        shutil.copymode(like, staged)


def move_into_place(staged: Path, target: Path) -> None:
    """A link stays a link: the file that it points to is replaced, wherever that is."""
    if target.is_symlink():
        target = target.resolve()
        with staging_folder(target) as folder:
            staged = Path(shutil.move(staged, folder / target.name))
            make_durable(staged, target)
            os.replace(staged, target)
    else:
        os.replace(staged, target)


def write_atomically(target: str | os.PathLike[str], content: bytes) -> None:
    target = Path(target)
    with staging_folder(target) as folder:
        staged = folder / target.name
        staged.write_bytes(content)
        make_durable(staged, target)
        move_into_place(staged, target)
