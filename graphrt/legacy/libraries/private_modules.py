"""Modules that SciPy, scikit-learn and scikit-image have hidden behind an underscore import by their old paths."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import ModuleType

from graphrt._patching import hooks
from graphrt._patching.patches import patch

# Packages then, and plain modules now, under which Python would not even look.
_FLATTENED = ("scipy.sparse.linalg.dsolve", "scipy.sparse.linalg.eigen", "scipy.sparse.linalg.isolve")


def provide() -> None:
    for library in ("scipy", "sklearn", "skimage"):
        hooks.provide_under(library, _hidden_twin)
    for path in _FLATTENED:
        patch(path, "__path__", [], why="It was a package.")


def _hidden_twin(name: str) -> ModuleType:
    library, *parts = name.split(".")
    folder, found = Path(sys.modules[library].__path__[0]), [library]
    for part in parts:
        spellings = (f"_{part.strip('_')}", part)
        match = next((each for each in spellings if (folder / each).is_dir() or any(folder.glob(f"{each}.*"))), None)
        if match is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        folder, found = folder / match, [*found, match]
    return importlib.import_module(".".join(found))
