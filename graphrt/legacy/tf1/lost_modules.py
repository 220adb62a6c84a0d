"""Modules that have left TensorFlow and its Estimator package altogether run from the old releases' own files."""

from __future__ import annotations

import os
from importlib.machinery import ModuleSpec, PathFinder

from graphrt import _vendor
from graphrt._patching import hooks

_HOMES = {
    "tensorflow.python.": ("tensorflow-1.15.5", "tensorflow_core"),
    "tensorflow_estimator.contrib": ("tensorflow_estimator-1.15.1", "tensorflow_estimator"),
}
# These only wrap compiled code.
_GENERATED = ("gen_", "pywrap_", "_pywrap_")


def provide() -> None:
    hooks.choose_spec(_or_the_old_file)


def _or_the_old_file(name: str, found: ModuleSpec | None) -> ModuleSpec | None:
    if found is not None or not name.startswith(tuple(_HOMES)):
        return found
    _, *packages, last = name.split(".")
    release, top = next(home for prefix, home in _HOMES.items() if name.startswith(prefix))
    folder = os.path.join(_vendor.folder(release), top, *packages)
    return None if last.startswith(_GENERATED) else PathFinder.find_spec(name, [folder])
