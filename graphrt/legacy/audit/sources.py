"""Reads the dotted names, imports and gym ids out of a project, without running any of it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from graphrt.legacy import notebook_cells
from graphrt.legacy.python2 import detection

_CAUGHT = {"AttributeError", "BaseException", "Exception", "ImportError", "ModuleNotFoundError"}


class Use(NamedTuple):
    kind: Literal["name", "env", "registered", "unreadable"]
    name: str
    place: str


def uses_in(file: Path) -> list[Use]:
    reader = _Reader()
    try:
        for reader.place, source in _sources(file):
            reader.read(source)
    except (OSError, ValueError, RecursionError) as error:
        reader.uses.append(Use("unreadable", str(error), str(file)))
    return reader.uses


def _sources(file: Path) -> Iterator[tuple[str, bytes]]:
    if file.suffix.lower() != ".ipynb":
        yield str(file), file.read_bytes()
        return
    for number, cell in notebook_cells.read(file).cells.items():
        yield f"{file}, cell {number}", notebook_cells.as_python(cell).encode()


class _Reader(ast.NodeVisitor):
    def __init__(self) -> None:
        self.uses: list[Use] = []
        self.place = ""
        self._bound: dict[str, str] = {}  # {"slim": "tensorflow.contrib.slim"}
        self._assigned: set[str] = set()
        self._guarded = False

    def read(self, source: bytes) -> None:
        try:
            tree = detection.parse_either(source)
        except SyntaxError as error:
            self.uses.append(Use("unreadable", error.msg, f"{self.place}:{error.lineno}"))
        else:
            self.visit(tree)

    def _note(self, kind: Literal["name", "env", "registered"], name: str, node: ast.expr | ast.stmt) -> None:
        if kind == "registered" or not self._guarded and name not in self._assigned:
            self.uses.append(Use(kind, name, f"{self.place}:{node.lineno}"))

    def _dotted(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Attribute):
            parent = self._dotted(node.value)
            return parent and f"{parent}.{node.attr}"
        return self._bound.get(node.id) if isinstance(node, ast.Name) else None

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            root = alias.name.partition(".")[0]
            self._bound[alias.asname or root] = alias.name if alias.asname else root
            self._note("name", alias.name, node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            if node.level:
                self._bound.pop(alias.asname or alias.name, None)
                continue
            name = f"{node.module}.{alias.name}".removesuffix(".*")
            self._bound[alias.asname or alias.name] = name
            self._note("name", name, node)

    def visit_Assign(self, node: ast.Assign) -> None:
        meaning = self._dotted(node.value)
        self.visit(node.value)
        for target in node.targets:
            self.visit(target)
            if meaning and isinstance(target, ast.Name):
                self._bound[target.id] = meaning

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._bound.pop(node.id, None)

    def visit_arg(self, node: ast.arg) -> None:
        self._bound.pop(node.arg, None)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        name = self._dotted(node)
        if name is None:
            self.generic_visit(node)
        elif isinstance(node.ctx, ast.Load):
            self._note("name", name, node)
        else:
            self._assigned.add(name)

    def visit_Call(self, node: ast.Call) -> None:
        function = self._dotted(node.func) or ""
        first = next(iter([*node.args, *(word.value for word in node.keywords if word.arg == "id")]), None)
        if function.startswith("gym.") and isinstance(first, ast.Constant) and isinstance(first.value, str):
            if function.endswith(".make"):
                self._note("env", first.value, node)
            elif function.endswith(".register"):
                self._note("registered", first.value, node)
        self.generic_visit(node)

    def _visit_scope(self, node: ast.AST) -> None:
        outer = dict(self._bound)
        self.generic_visit(node)
        self._bound = outer

    visit_FunctionDef = visit_AsyncFunctionDef = visit_Lambda = visit_ClassDef = _visit_scope

    def _visit_comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> None:
        outer = dict(self._bound)
        for child in [*node.generators, *ast.iter_child_nodes(node)]:
            self.visit(child)
        self._bound = outer

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _visit_comprehension

    def visit_Try(self, node: ast.Try) -> None:
        # A short body under such a handler is a test for a feature; a long one is the program.
        guards = len(node.body) <= 3 and any(
            handler.type is None or _CAUGHT & set(re.findall(r"\w+", ast.unparse(handler.type)))
            for handler in node.handlers
        )
        self._visit_maybe_guarded([*node.body, *node.handlers], guards)
        self._visit_maybe_guarded([*node.orelse, *node.finalbody], False)

    def visit_If(self, node: ast.If) -> None:
        guards = bool(re.search(r"version|VERSION|hasattr\(|PY[23]", ast.unparse(node.test)))
        self.visit(node.test)
        self._visit_maybe_guarded([*node.body, *node.orelse], guards)

    def _visit_maybe_guarded(self, nodes: list[ast.AST], guards: bool) -> None:
        outer = self._guarded
        self._guarded = outer or guards
        for node in nodes:
            self.visit(node)
        self._guarded = outer
