"""Python 2 source to a Python 3 syntax tree, on the same lines."""

from __future__ import annotations
import __future__

import ast
import warnings
from collections.abc import Iterable

from graphrt.legacy.python2 import vocabulary
from graphrt.legacy.python2.translation import meaning, scopes, syntax


def parse(source: str, file: str, encoding: str = "utf-8", futures: Iterable[str] = ()) -> tuple[ast.Module, set[str]]:
    """The tree, with Python 3's syntax and as yet its meaning, and the features imported from __future__."""
    text, features = syntax.rewrite(source, file, encoding, set(futures))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(text, file)
    pairs = zip(source.split("\n"), text.split("\n"), strict=False)
    _forget_columns(tree, {number for number, (old, new) in enumerate(pairs, 1) if old != new})
    return tree, features


def give_meaning(tree: ast.Module, futures: set[str], *, is_whole: bool = True) -> ast.Module:
    """is_whole: the tree is all the code of its namespace, unlike a notebook's cell or the string of an exec."""
    scopes.restore(tree, is_whole)
    return ast.fix_missing_locations(meaning.Meaning(tree, futures, is_whole).visit(tree))


def flags(futures: Iterable[str]) -> int:
    """For compile(). They mean nothing to Python 3, but stay in co_flags, where import, eval and exec look."""
    return sum(getattr(__future__, name).compiler_flag for name in set(futures) & vocabulary.FUTURES)


def _forget_columns(tree: ast.Module, lines: set[int]) -> None:
    """A traceback would underline the wrong part of a line that was rewritten."""
    for node in ast.walk(tree):
        if getattr(node, "lineno", None) in lines or getattr(node, "end_lineno", None) in lines:
            node.col_offset = node.end_col_offset = -1  # type: ignore[attr-defined]
