"""Runs a notebook's cells in order, in IPython, up to the first error. The file is not changed."""

from __future__ import annotations

import ast
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from graphrt.legacy import notebook_cells
from graphrt.legacy.notebooks import extension


class _Compiler(CachingCompiler):
    place = ""
    python_2_features: set[str] | None = None  # What the cells so far imported from __future__.

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return self.place

    def format_code_name(self, name: str) -> None:
        return None

    def ast_parse(self, source: str, filename: str = "<unknown>", symbol: str = "exec") -> ast.AST:
        if self.python_2_features is None:
            return super().ast_parse(source, filename, symbol)
        from graphrt.legacy.python2 import translation
        from graphrt.legacy.python2.runtime import builtins

        builtins.refresh()
        tree, self.python_2_features = translation.parse(source, filename, futures=self.python_2_features)
        self.flags |= translation.flags(self.python_2_features)
        return translation.give_meaning(tree, self.python_2_features, is_whole=False)


class _PlainValues(DisplayHook):
    def write_output_prompt(self) -> None:
        """A value is printed without `Out[1]:`."""


class _Shell(InteractiveShell):
    def system(self, cmd: str) -> None:
        if not _is_refused(cmd):
            sys.stdout.flush()
            self.system_raw(cmd)

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        return super().getoutput("" if _is_refused(cmd) else cmd, split, depth + 1)

    def init_virtualenv(self) -> None:
        """IPython would add the packages of whichever environment the terminal has active."""

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no window to keep alive."""

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")

    def ask_exit(self) -> None:
        raise SystemExit

    def showtraceback(self, *arguments: Any, **keywords: Any) -> None:
        """`run` raises the error again, so that it prints, with its hint, as a script's does."""

    showsyntaxerror = showindentationerror = show_usage_error = showtraceback


def _is_refused(command: str) -> bool:
    """A notebook for Colab begins by replacing TensorFlow, which would wreck the environment that it runs in."""
    is_installer = any(notebook_cells.INSTALLER.match(part) for part in command.replace("&&", ";").split(";"))
    if is_installer:
        print(
            f"graphrt: skipped {command.strip()!r}. `graphrt install` installs a notebook's packages.", file=sys.stderr
        )
    return is_installer


def run(file: Path, is_python_2: bool) -> None:
    notebook = notebook_cells.read(file)
    os.chdir(file.parent)  # As Jupyter does.
    sys.path[0] = str(file.parent)
    os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    with tempfile.TemporaryDirectory() as profile:
        settings = Config({"HistoryManager": {"enabled": False}})
        hook = sys.excepthook
        shell = _Shell.instance(
            config=settings, ipython_dir=profile, compiler_class=_Compiler, displayhook_class=_PlainValues,
            autoawait=not is_python_2,
        )
        sys.excepthook = hook
        extension.add_magics(shell)
        for name in ("pip", "conda"):
            shell.register_magic_function(lambda line, name=name: shell.system(f"{name} {line}"), "line", name)
        if is_python_2:
            from graphrt.legacy.python2.runtime.namespace import NAMES

            shell.compile.python_2_features = set()
            shell.user_ns["__builtins__"] = NAMES
        for number, cell in notebook.cells.items():
            shell.compile.place = f"{file}, cell {number}"
            result = shell.run_cell(cell, store_history=True)
            error = result.error_before_exec or result.error_in_exec
            if error is not None:
                raise error


if __name__ == "__main__":
    python = sys.argv.pop(1)
    del sys.argv[0]
    run(Path(sys.argv[0]).resolve(), python == "2")
