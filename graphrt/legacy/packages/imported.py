"""The modules that a project's code imports, for the many projects that declare too little or nothing."""

from __future__ import annotations

import re
from pathlib import Path

from graphrt.legacy import project_files

# By pattern, so that Python 2 files and the JSON lines of a notebook are read alike.
_IMPORT = re.compile(
    rb'(?m)^(?:\xef\xbb\xbf)?[ \t]*"?[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))'
)


def modules(project: Path) -> dict[str, str]:
    """Each top-level module that is not the project's own, with the first file that imports it."""
    files = list(project_files.walk(project))
    found: dict[str, str] = {}
    for file in files:
        try:
            content = file.read_bytes()
        except OSError:
            continue
        for single, several in _IMPORT.findall(content):
            for name in re.findall(rb"(?:^|,)\s*(\w+)", single or several):
                found.setdefault(name.decode(), str(file.relative_to(project)))
    own = project_files.own_modules(project, files)
    return {name: file for name, file in found.items() if name not in own}
