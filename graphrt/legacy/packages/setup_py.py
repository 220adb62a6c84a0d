"""Reads install_requires out of a setup.py without running it: many of the time download, compile or fail."""

from __future__ import annotations

import ast
from pathlib import Path

from graphrt.legacy.python2 import detection


def requirements(script: Path) -> tuple[list[str], list[str]]:
    """The requirements, and a note for each part that only running the script could tell."""
    try:
        tree = detection.parse_either(script.read_bytes())
    except (SyntaxError, ValueError) as error:
        return [], [f"cannot be read ({error}). Give its requirements as arguments."]
    reader = _Reader(tree)
    lines = [line.partition(" #")[0].strip() for text in reader.install_requires() for line in text.splitlines()]
    notes = [
        f"line {number} computes requirements. Give those that no other file lists as arguments."
        for number in dict.fromkeys(reader.computed)
    ]
    return [line for line in lines if line and line[0] != "#"], notes


class _Reader:
    def __init__(self, tree: ast.Module) -> None:
        self._nodes = list(ast.walk(tree))
        self._followed: set[str] = set()
        self.computed: list[int] = []

    def install_requires(self) -> list[str]:
        values = [node.value for node in self._nodes if isinstance(node, ast.keyword) if node.arg == "install_requires"]
        return self._all(values or self._entries("install_requires"))

    def _all(self, nodes: list[ast.expr]) -> list[str]:
        return [text for node in nodes for text in self._strings(node)]

    def _strings(self, node: ast.expr) -> list[str]:
        match node:
            case ast.Constant(value=str(text)):
                return [text]
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return self._all(items)
            case ast.BinOp(left=left, op=ast.Add(), right=right) if not isinstance(left, ast.Constant):
                return self._all([left, right])
            case ast.IfExp(body=first, orelse=second):
                return self._all([first, second])
            case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="split"), args=[]):
                return text.split()
            case ast.Starred(value=inner) | ast.Call(func=ast.Name(id="list" | "sorted"), args=[inner]):
                return self._strings(inner)
            case ast.Subscript(slice=ast.Constant(value=str(key))) if entries := self._entries(key):
                return self._all(entries)
            case ast.Name(id=name) if name in self._followed:
                return []
            case ast.Name(id=name) if values := self._given_to(name):
                self._followed.add(name)
                return self._all(values)
        self.computed.append(node.lineno)
        return []

    def _given_to(self, name: str) -> list[ast.expr]:
        values = []
        for node in self._nodes:
            match node:
                case (
                    ast.Assign(targets=[ast.Name(id=target)], value=value)
                    | ast.AugAssign(target=ast.Name(id=target), value=value)
                    | ast.Call(func=ast.Attribute(value=ast.Name(id=target), attr="append" | "extend"), args=[value])
                ) if target == name:
                    values.append(value)
        return values

    def _entries(self, key: str) -> list[ast.expr]:
        """The values under `key` in any dict of the script."""
        values: list[ast.expr] = []
        for node in self._nodes:
            match node:
                case ast.Dict():
                    pairs = zip(node.keys, node.values, strict=True)
                    values += (value for name, value in pairs if isinstance(name, ast.Constant) and name.value == key)
                case ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value=name))]) if name == key:
                    values.append(node.value)
        return values
