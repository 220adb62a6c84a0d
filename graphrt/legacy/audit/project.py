"""What stands between a project and `graphrt run`."""

from __future__ import annotations

import importlib.util
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from graphrt.legacy import hints, project_files
from graphrt.legacy.audit import sources
from graphrt.legacy.packages import folder
from graphrt.legacy.python.table import MODULES, NAMES
from graphrt.legacy.python2.runtime.modules import TABLE as PYTHON_2_MODULES

# Only these are imported to look names up. Other installed packages could be the project itself.
_CHECKED = frozenset({
    "PIL", "gym", "h5py", "keras", "matplotlib", "numpy", "pandas", "scipy", "skimage", "sklearn", "tensorflow",
    *(row.old.partition(".")[0] for row in (*NAMES, *MODULES)),
})
_SUPPLIED = frozenset({
    "atari_py", "gym", "keras", "keras_applications", "keras_preprocessing", "tensorflow_core", "tensorflow_estimator",
    *(row.old for row in MODULES),
})


class Finding(NamedTuple):
    subject: str
    advice: str
    place: str


class Project:
    def __init__(self, path: Path) -> None:
        self.files = [path] if path.is_file() else list(project_files.walk(path))
        self.packages = folder.find(str(path if path.is_dir() else path.parent), ".")
        neighbours = [*self.files, *(path.parent.iterdir() if path.is_file() else ())]
        own = project_files.own_modules(path.parent, neighbours)
        uses = list(dict.fromkeys(use for file in self.files for use in sources.uses_in(file)))
        registered = {use.name for use in uses if use.kind == "registered"}
        self.findings: list[Finding] = []
        self.to_probe: list[sources.Use] = []
        for use in uses:
            root = use.name.partition(".")[0]
            if use.kind == "unreadable":
                self.findings.append(Finding("Cannot be read", use.name, use.place))
            elif use.kind == "env" and use.name not in registered and ":" not in use.name:
                self.to_probe.append(use)  # "module:id" would import the module.
            elif use.kind != "name" or root in PYTHON_2_MODULES and root not in _CHECKED:
                continue
            elif not self._is_installed(root):
                if root not in own and root not in sys.stdlib_module_names:  # Such as msvcrt, on another system.
                    self.findings.append(Finding(root, f"Not installed. {hints.advice_for_missing(root)}", use.place))
            elif root in _CHECKED:
                self.to_probe.append(use)

    def uses(self, package: str) -> bool:
        return any(package in use.name.split(".")[:2] for use in self.to_probe)

    def _is_installed(self, package: str) -> bool:
        if package in _SUPPLIED or package in sys.modules or importlib.util.find_spec(package):
            return True
        return self.packages is not None and PathFinder.find_spec(package, [self.packages]) is not None
