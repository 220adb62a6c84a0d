"""Makes a process load the project's files, and its main script, as Python 2."""

from __future__ import annotations

import ast
import functools
import os
import re
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType

from graphrt._patching import hooks
from graphrt._patching.callers import IS_OLD
from graphrt._patching.patches import patch
from graphrt.legacy.python2 import compiling
from graphrt.legacy.python2.runtime import helpers

_INSTALLED = re.compile(r"[/\\]((site|dist)-packages|graphrt[/\\]_vendor)[/\\]")
_GetCode = Callable[..., CodeType]


@functools.cache
def activate() -> None:
    helpers.install()
    patch(SourceFileLoader, "get_code", wrap=_translating)
    patch("runpy", "_get_code_from_file", wrap=_translating_for_runpy)
    hooks.choose_spec(_without_pytests_loader)
    script = sys.argv[0]
    if not hasattr(sys.modules["__main__"], "__file__") and os.path.isfile(script) and _is_the_projects(script):
        sys.path_hooks.insert(0, _MainFinder)


def _is_the_projects(file: str) -> bool:
    file = os.path.abspath(file)
    is_program_of_python = os.path.dirname(file) == os.path.dirname(sys.executable)
    return (
        IS_OLD[file]
        and not _INSTALLED.search(file)
        and not is_program_of_python
        and not file.endswith((".zip", ".pyc"))
    )


def _code(file: str, *, is_script: bool = False) -> CodeType | None:
    """Code that runs the file with Python 2's builtins, or None if the file is Python 3."""
    try:
        code = compiling.code_of(file)
    except SyntaxError as error:
        try:
            with open(file, "rb") as source:
                ast.parse(source.read())
        except (SyntaxError, ValueError):
            raise error from None
        return None
    stub = compile(f"_py2_run('code', globals(), {is_script})", __file__, "exec")
    return stub.replace(co_consts=tuple(code if value == "code" else value for value in stub.co_consts))


def _translating(get_code: _GetCode) -> _GetCode:
    """A Python 2 project's modules are translated."""

    def translated(self: SourceFileLoader, fullname: str) -> CodeType:
        if _is_the_projects(self.path):
            return _code(self.path, is_script=isinstance(self, _ScriptLoader)) or get_code(self, fullname)
        try:
            return get_code(self, fullname)
        except SyntaxError:  # An installed package of the time.
            if not IS_OLD[self.path] or (code := _code(self.path)) is None:
                raise
            return code

    return translated


def _translating_for_runpy(get_code: Callable[..., object]) -> Callable[..., object]:
    """So is the script that a worker of multiprocessing runs again."""

    def translated(*arguments: str) -> object:
        file = os.fspath(arguments[-1])
        code = _code(file) if _is_the_projects(file) else None
        if code is None:
            return get_code(*arguments)
        return (code, file) if len(arguments) == 2 else code  # Its signature changed in Python 3.12.

    return translated


def _without_pytests_loader(name: str, spec: ModuleSpec | None) -> ModuleSpec | None:
    if (
        spec
        and spec.origin
        and type(spec.loader).__name__ == "AssertionRewritingHook"
        and _is_the_projects(spec.origin)
    ):
        spec.loader = SourceFileLoader(name, spec.origin)
    return spec


class _ScriptLoader(SourceFileLoader):
    pass


class _MainFinder:
    """`python PATH` asks the path hooks whether PATH is a folder or zip file, and then imports __main__ from it.

    Saying yes for the script is the one way to choose its code, and works in child processes too.
    """

    def __init__(self, path: str) -> None:
        if not (os.path.isfile(path) and os.path.samefile(path, sys.argv[0])):
            raise ImportError(path)
        self._path = path
        sys.path_hooks.remove(_MainFinder)

    def find_spec(self, name: str, target: object = None) -> ModuleSpec | None:
        if name != "__main__":
            return None
        sys.path[sys.path.index(self._path)] = os.path.dirname(os.path.realpath(self._path))
        del sys.path_importer_cache[self._path]
        return spec_from_file_location(name, self._path, loader=_ScriptLoader(name, self._path))
