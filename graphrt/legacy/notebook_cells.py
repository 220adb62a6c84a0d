"""Reads a notebook's code, in the formats of Jupyter (4) and of IPython before 2015 (3)."""

from __future__ import annotations

import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from graphrt.errors import InputError

# The start of a shell command that changes the installed packages.
INSTALLER = re.compile(
    r"\s*(?:sudo\s+)?(?:\S*(?:python[\d.]*|\})\s+-m\s+)?\S*(pip[\d.]*|conda)\s+(?:-\S+\s+)*((?:un)?install)\b"
)
_RUN_THEIR_BODY = re.compile(r"\s*%%(time|timeit|capture|prun)\b.*")
_AUTOMAGIC = re.compile(
    r"(ls|cd|pwd|cat|cp|mv|rm|mkdir|pip|conda|run|env|time|timeit|matplotlib|pylab|load_ext)[ \t]+[^=(\n]*"
)


class Notebook(NamedTuple):
    cells: dict[int, str]  # The code cells, by their place among all cells, from 1.
    python: int | None  # What it was last run with.


def read(file: Path) -> Notebook:
    try:
        content = json.loads(file.read_bytes())
        cells = (
            content["cells"]
            if "cells" in content
            else [cell for sheet in content["worksheets"] for cell in sheet["cells"]]
        )
        code = {
            number: "".join(cell["source"] if "source" in cell else cell["input"]).replace("\r\n", "\n")
            for number, cell in enumerate(cells, 1) if cell["cell_type"] == "code"
        }
        kernel, language = (content.get("metadata", {}).get(key) or {} for key in ("kernelspec", "language_info"))
        name = str(language.get("name") or kernel.get("language") or "python")
        version = re.match(r"(?:python)?([23])\b", str(language.get("version") or kernel.get("name")))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{file} is not a whole Jupyter notebook ({type(error).__name__}: {error}).") from None
    if not name.lower().startswith("python"):
        raise InputError(f"{file} is a notebook in {name!r}, not in Python.")
    return Notebook(code, int(version[1]) if version else None)


def as_python(cell: str) -> str:
    """The cell with IPython's own syntax turned into calls, as IPython does it."""
    from IPython.core.inputtransformer2 import TransformerManager

    if _AUTOMAGIC.fullmatch(cell.strip()):
        return ""
    if magic := _RUN_THEIR_BODY.match(cell):
        cell = "\n" * magic[0].count("\n") + cell[magic.end():]
    blank_lines = re.match(r"([ \t]*\n)*", cell)[0].count("\n")  # type: ignore[index]
    return "\n" * blank_lines + TransformerManager().transform_cell(cell)


def installed_by(notebook: Notebook) -> list[tuple[int, str]]:
    """Each cell and requirement of the notebook's `!pip install` lines."""
    found = []
    for number, cell in notebook.cells.items():
        for line in re.findall(r"(?m)^[ \t]*[!%](.*)", cell.replace("\\\n", " ")):
            command = INSTALLER.match(line)
            if not command or command[1] == "conda" or command[2] != "install":
                continue
            try:
                words = shlex.split(re.split(r"\s[\d&]?>\s*[/&]|[;|&]", line[command.end():])[0], comments=True)
            except ValueError:
                continue
            takes_a_value = {
                "-r",
                "-e",
                "-f",
                "-i",
                "-t",
                "-c",
                "--find-links",
                "--index-url",
                "--extra-index-url",
                "--target",
            }
            found += [
                (number, word) for before, word in zip(["", *words], words, strict=False)
                if before not in takes_a_value and re.fullmatch(r"git\+https://\S+|\w[\w.\[\],<>=!~* -]*", word)
                and not word.endswith((".whl", ".gz", ".zip"))
            ]
    return found
