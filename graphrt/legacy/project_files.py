"""The scripts and notebooks of a project."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages"}


def walk(root: Path) -> Iterator[Path]:
    """Every .py and .ipynb file, without hidden folders and virtual environments."""
    for folder, folders, files in os.walk(root):
        if "pyvenv.cfg" in files or "conda-meta" in folders:
            folders.clear()
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _SKIPPED_FOLDERS)
        yield from (
            Path(folder, name) for name in sorted(files) if name.lower().endswith((".py", ".ipynb")) and name[0] != "."
        )


def own_modules(root: Path, files: list[Path]) -> set[str]:
    """Every name that an import could find in the project itself."""
    return {part for file in files for part in file.relative_to(root).with_suffix("").parts}
