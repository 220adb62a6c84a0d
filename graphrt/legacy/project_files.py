"""The scripts and notebooks of a project."""

from __future__ import annotations

import collections
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_MOST_ENTRIES = 5000  # A folder with more is a data set, which can take minutes to list.


def walk(root: Path, most_folders: int = 100_000) -> Iterator[Path]:
    """Each .py and .ipynb file, from the top down, without hidden folders and virtual environments."""
    pending = collections.deque([root])
    while pending and most_folders:
        folder, most_folders = pending.popleft(), most_folders - 1
        try:
            with os.scandir(folder) as listing:
                entries = list(itertools.islice(listing, _MOST_ENTRIES))
        except OSError:
            continue
        if folder != root and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            continue
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.name[0] == "." or entry.name in _SKIPPED_FOLDERS:
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(folder / entry.name)
            elif entry.name.lower().endswith((".py", ".ipynb")):
                yield folder / entry.name


def own_modules(root: Path, files: list[Path]) -> set[str]:
    """Every name that an import could find in the project itself."""
    return {part for file in files for part in file.relative_to(root).with_suffix("").parts}
