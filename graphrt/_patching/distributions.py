"""Finds the distribution that a file was installed with, and judges its age by its metadata.

One is modern if it refuses Python 3.7, the last that TensorFlow 1 ran on, if it needs TensorFlow 2, or if it came
from an index compiled for this Python. Where it lies makes no difference: site-packages, a `--target` folder or an
editable checkout. But a checkout that holds the running program is the user's project, and so old.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import sys
from importlib import metadata
from pathlib import Path

_NEEDS_NEW_PYTHON = re.compile(r"(?:[>~=]=|>) *3\.(?:[89]|\d\d)")
_NEEDS_TF1 = re.compile(r"(?:graphrt\b|tensorflow(?:[-_][gc]pu)?(?![-\w])[^;]*(?:< *2(?:\.0)*(?![.\d])|[=~<]= *1\.))")
_NEEDS_TF2 = re.compile(r"(?:tensorflow(?:[-_][gc]pu)?|tf[-_]keras)(?![-\w])[^;]*[>~=]= *2[^;]*$")
_STARTED_IN: list[str] = []
with contextlib.suppress(OSError):  # The working folder may have been deleted.
    _STARTED_IN += map(os.path.realpath, (".", *getattr(sys, "argv", [])[:1]))


def is_modern(file: str) -> bool:
    if not os.path.isabs(file):
        return False
    folders = {os.path.join(entry, "") for entry in sys.path if isinstance(entry, str)}
    for folder in sorted((folder for folder in folders if file.startswith(folder)), key=len, reverse=True):
        verdict = _installed(folder, file[len(folder):].partition(os.sep)[0])
        if verdict is not None:
            return verdict
    return Path(os.path.realpath(file)).as_posix().startswith(_modern_checkouts())


@functools.cache
def _installed(folder: str, top: str) -> bool | None:
    """Whether the package or module `top` in the folder is modern, or None if no distribution there lists it."""
    entry = f"\n{top}," if top.endswith(".py") else f"\n{top}/"
    for name in (top.removesuffix(".py"), None):  # Most are named after their package, which saves reading the rest.
        for distribution in metadata.distributions(name=name, path=[folder]):
            if entry in f"\n{distribution.read_text('RECORD')}":
                return _is_modern(distribution)
    return None


@functools.cache
def _modern_checkouts() -> tuple[str, ...]:
    """How the paths in the packages of modern editable installs begin."""
    found: list[str] = []
    for distribution in metadata.distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable") and _is_modern(distribution):
            from urllib.request import url2pathname  # Slow to import, and seldom needed.

            root = Path(url2pathname(origin["url"].removeprefix("file://"))).resolve()
            if not any(Path(path).is_relative_to(root) for path in _STARTED_IN):
                found.append(f"{root.as_posix()}/")
    return tuple(found)


def _is_modern(distribution: metadata.Distribution) -> bool:
    fields = distribution.metadata
    needs = [need.lower() for need in fields.get_all("Requires-Dist") or ()]
    name, version = (str((fields.get_all(key) or [""])[0]) for key in ("Name", "Version"))
    if name == "graphrt" or any(_NEEDS_TF1.match(need) and "extra" not in need for need in needs):
        return False
    if name.replace("_", "-") == "tensorflow-estimator":  # Part of TensorFlow, which it does not declare.
        return not version.startswith("1.")
    compiled = "-none-any" not in (distribution.read_text("WHEEL") or "-none-any")
    return bool(
        any(map(_NEEDS_NEW_PYTHON.search, fields.get_all("Requires-Python") or ()))
        or any(map(_NEEDS_TF2.match, needs))
        or (compiled and distribution.read_text("direct_url.json") is None)
    )
