"""What a project adds to the legacy layer: its own packages, and Python 2."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from graphrt._frames import short_path
from graphrt._patching import names, startup
from graphrt.legacy import notebook_cells
from graphrt.legacy.packages import folder
from graphrt.legacy.python2 import detection

PYTHON_VERSIONS = (2, 3)
PYTHON_2 = startup.Startup("graphrt.legacy.python2.loading:activate")


def startup_calls(program: Path | None, python: int | None, layer: startup.Startup) -> list[startup.Startup]:
    """`layer` and the project's calls, for a script or a folder, or with None for the working folder."""
    place = Path(os.path.realpath(program or "."))
    script, start = (None, place) if place.is_dir() else (place, place.parent)
    calls = []
    if packages := folder.find(str(start), "."):
        calls.append(startup.Startup(f"{folder.__name__}:activate", {"packages": packages}))
    calls.append(layer)
    if python == 2 or python is None and _is_python_2(script, start):
        calls.append(PYTHON_2)
    return calls


def enter(program: Path | None, python: int | None, layer: startup.Startup) -> None:
    """Make those calls in this process, and in the Python processes that it starts."""
    for call in startup_calls(program, python, layer):
        names.load(call.target)(**call.arguments)
        if call is not layer:  # It passes itself on.
            startup.pass_to_children(call)


def _is_python_2(script: Path | None, start: Path) -> bool:
    if script and script.suffix.lower() == ".ipynb":
        notebook = notebook_cells.read(script)
        if notebook.python:
            return notebook.python == 2
        return any(
            detection.is_only_python_2(notebook_cells.as_python(cell).encode()) for cell in notebook.cells.values()
        )
    python, sign = detection.decide(script, start)
    if sign and not (sign.file == script and sign.weight == detection.Weight.SYNTAX):
        print(
            f"graphrt: running this as Python {python}, {'since' if python == 2 else 'although'} "
            f"{short_path(str(sign.file))!r}, line {sign.line}, is Python 2. `--python 2` or `--python 3` settles it.",
            file=sys.stderr,
        )
    return python == 2
