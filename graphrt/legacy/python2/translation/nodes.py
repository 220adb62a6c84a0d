"""Builds and searches syntax trees."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TypeVar

PREFIX = "_py2_"  # Of the names that runtime/helpers.py defines.
SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef, ast.GeneratorExp, ast.SetComp, ast.DictComp)

_Node = TypeVar("_Node", bound=ast.AST)


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def helper(name: str, *arguments: ast.expr, at: ast.AST) -> ast.expr:
    return placed(ast.Call(load(PREFIX + name), list(arguments), []), at)


def placed(node: _Node, at: ast.AST) -> _Node:
    """Give the parts of `node` that have no place in the file that of `at`."""
    if not hasattr(node, "lineno"):
        for child in ast.iter_child_nodes(ast.copy_location(node, at)):
            placed(child, at)
    return node


def statements(source: str, at: ast.AST) -> list[ast.stmt]:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    return tree.body


def expression(source: str, at: ast.AST) -> ast.expr:
    return statements(source, at)[0].value  # type: ignore[attr-defined]


def assign(target: ast.expr, name: str, at: ast.AST) -> ast.Assign:
    """`target = name`, where `target` was parsed as a value."""
    pending = [target]
    while pending:
        part = pending.pop()
        part.ctx = ast.Store()  # type: ignore[attr-defined]
        pending += getattr(part, "elts", ())
    return placed(ast.Assign([target], load(name)), at)


def in_scope(scope: ast.AST, skipped: tuple[type, ...] = SCOPES) -> Iterator[ast.AST]:
    """The nodes under `scope`, down to and including the scopes inside it."""
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, skipped):
            pending += ast.iter_child_nodes(node)


def bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
            return [name]
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.alias(name=name, asname=other):
            return [other or name.partition(".")[0]]
    return []


def after_docstring(body: list[ast.stmt]) -> int:
    return int(bool(body) and isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant))
