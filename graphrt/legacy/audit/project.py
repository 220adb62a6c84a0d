"""What stands between a project and `graphrt run`."""

from __future__ import annotations

import importlib.util
import sys
from pathlib import Path
from typing import NamedTuple

from graphrt.legacy.audit import sources
from graphrt.legacy.python.table import MODULES, NAMES
from graphrt.legacy.python2.runtime.modules import TABLE as PYTHON_2_MODULES

# Only these are imported to look names up. Other installed packages could be the project itself.
_CHECKED = frozenset({
    "PIL", "gym", "h5py", "keras", "matplotlib", "numpy", "pandas", "scipy", "skimage", "sklearn", "tensorflow",
    *(row.old.partition(".")[0] for row in (*NAMES, *MODULES)),
})
_SUPPLIED = frozenset({"keras", *(row.old for row in MODULES)})


class Finding(NamedTuple):
    subject: str
    advice: str
    place: str


class Project:
    def __init__(self, path: Path) -> None:
        self.files = sources.files_under(path)
        neighbours = [*self.files, *(path.parent.iterdir() if path.is_file() else ())]
        own = {part for file in neighbours for part in file.relative_to(path.parent).with_suffix("").parts}
        uses = list(dict.fromkeys(use for file in self.files for use in sources.uses_in(file)))
        registered = {use.name for use in uses if use.kind == "registered"}
        self.findings: list[Finding] = []
        self.to_probe: list[sources.Use] = []
        for use in uses:
            root = use.name.partition(".")[0]
            if use.kind == "name" and root in PYTHON_2_MODULES and root not in sys.stdlib_module_names:
                continue
            if use.kind == "unreadable":
                self.findings.append(Finding("Cannot be read", use.name, use.place))
            elif use.kind == "env" and use.name not in registered and ":" not in use.name:
                self.to_probe.append(use)  # "module:id" would import the module.
            elif use.kind == "name" and not _is_installed(root):
                if root not in own:
                    self.findings.append(Finding(root, "Not installed. Run `graphrt install`.", use.place))
            elif use.kind == "name" and root in _CHECKED:
                self.to_probe.append(use)


def _is_installed(package: str) -> bool:
    return package in _SUPPLIED or package in sys.modules or importlib.util.find_spec(package) is not None
