"""Compiles a Python 2 file, and keeps the result in __pycache__, as Python does."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib.util
import io
import marshal
import os
import sys
import tokenize
import warnings
from pathlib import Path
from types import CodeType

from graphrt._files import write_atomically
from graphrt.errors import GraphrtError


def code_of(file: str) -> CodeType:
    """Raises SyntaxError if the file is not Python 2."""
    content = Path(file).read_bytes()
    key = importlib.util.source_hash(b"\0".join([_translator(), os.fsencode(file), content]))
    cache = Path(importlib.util.cache_from_source(file, optimization=f"python2o{sys.flags.optimize}"))
    with contextlib.suppress(OSError, ValueError, EOFError, TypeError):
        kept = cache.read_bytes()
        if kept.startswith(key):
            return marshal.loads(kept[len(key):])
    from graphrt.legacy.python2 import translation

    source, encoding = decode(content)
    tree, futures = translation.parse(source, file, encoding)
    code = compile_tree(translation.give_meaning(tree, futures), file, translation.flags(futures))
    if not sys.dont_write_bytecode:
        with contextlib.suppress(GraphrtError):  # A read-only project is translated each time.
            write_atomically(cache, key + marshal.dumps(code))
    return code


def decode(content: bytes) -> tuple[str, str]:
    """The text and its encoding. Python 2 let comments and strings hold bytes that are not of that encoding."""
    head = b"".join(content.splitlines(keepends=True)[:2]).decode("utf-8", "ignore").encode()
    encoding = tokenize.detect_encoding(io.BytesIO(head).readline)[0]
    return io.TextIOWrapper(io.BytesIO(content), encoding, "surrogateescape").read(), encoding


def compile_tree(tree: ast.Module | ast.Expression, file: str, flags: int) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)  # Such as `x is 0`, which nobody is going to change.
        return compile(tree, file, "eval" if isinstance(tree, ast.Expression) else "exec", flags, dont_inherit=True)


@functools.cache
def _translator() -> bytes:
    """Changes whenever the translation may."""
    return importlib.util.source_hash(
        b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    )
