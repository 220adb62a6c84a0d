"""Tells old code, which gets the old behaviour, from modern libraries, which must not notice the layer.

Everything outside the installation is old code. So is an installed pure-Python package that still allows Python 3.7,
such as stable-baselines or gym.
"""

from __future__ import annotations

import functools
import os
import re
import sys

_GRAPHRT = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_INSTALLED = re.compile(r"(.*[/\\](?:site|dist)-packages)[/\\]([^/\\.]+)")
_OLDEST_PYTHON = re.compile(r"^Requires-Python:.*?[>~]= *3\.(\d+)", re.MULTILINE)


class _OldFiles(dict[str, bool]):
    def __missing__(self, file: str) -> bool:
        if installed := _INSTALLED.match(file):
            old = not file.startswith(_GRAPHRT) and not _is_modern_package(*installed.groups())
        else:
            old = not file.startswith((_GRAPHRT, _STANDARD_LIBRARY, "<frozen "))
        self[file] = old
        return old


# A dict, since it is asked on hot paths: IS_OLD[file name].
IS_OLD = _OldFiles()


def called_by_old_code() -> bool:
    """Whether the function that asks was called by old code."""
    try:
        return IS_OLD[sys._getframe(2).f_code.co_filename]
    except ValueError:  # Called from C, with no Python frame above.
        return False


def imported_by_old_code() -> bool:
    """Whether the import in progress, for which a finder asks, was begun by old code."""
    frame = sys._getframe(2)
    while frame.f_back is not None and "importlib" in frame.f_code.co_filename:
        frame = frame.f_back
    return IS_OLD[frame.f_code.co_filename]


@functools.cache
def _is_modern_package(folder: str, package: str) -> bool:
    try:
        distributions = [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".dist-info")]
    except OSError:
        return False
    distributions.sort(key=lambda path: not os.path.basename(path).lower().startswith(package.lower() + "-"))
    for distribution in distributions:
        files = "\n" + _read(distribution, "RECORD")
        if f"\n{package}/" in files or f"\n{package}.py," in files:
            oldest = _OLDEST_PYTHON.search(_read(distribution, "METADATA"))
            compiled = "-none-any" not in _read(distribution, "WHEEL")
            return compiled or (oldest is not None and int(oldest[1]) > 7)
    return False


def _read(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
