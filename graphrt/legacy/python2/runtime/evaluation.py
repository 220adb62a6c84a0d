"""eval, exec and compile, of Python 2 text."""

from __future__ import annotations

import ast
import functools
import sys
from types import CodeType, FrameType, TracebackType
from typing import Any

from graphrt.legacy.python2.runtime.namespace import NAMES, futures
from graphrt.legacy.python2.runtime.strings import as_text

Names = dict[str, Any]


def compile_source(source: Any, filename: str, mode: str, flags: int = 0, dont_inherit: bool = False) -> Any:
    if not isinstance(source, str | bytes):
        return compile(source, filename, mode, flags, True)
    return _compiled(as_text(source), filename, mode, frozenset() if dont_inherit else futures(sys._getframe(1)))


def evaluate(source: Any, globals: Names | None = None, locals: Any = None) -> Any:
    caller = sys._getframe(1)
    if isinstance(source, str | bytes):
        source = _compiled(as_text(source).strip(), "<string>", "eval", futures(caller))
    return eval(source, *_namespaces(caller, globals, locals))


def execute(source: Any, globals: Names | None = None, locals: Any = None) -> None:
    caller = sys._getframe(1)
    if isinstance(source, tuple):
        source, globals, locals = (*source, None, None)[:3]
    if not isinstance(source, CodeType):
        source = _compiled(
            as_text(source.read() if hasattr(source, "read") else source), "<string>", "exec", futures(caller)
        )
    exec(source, *_namespaces(caller, globals, locals))


def execute_file(filename: str, globals: Names | None = None, locals: Any = None) -> None:
    from graphrt.legacy.python2 import compiling

    exec(compiling.code_of(as_text(filename)), *_namespaces(sys._getframe(1), globals, locals))


def merged(dynamic: Names, fixed: Names) -> Names:
    dynamic.update((name, value) for name, value in fixed.items() if value is not dynamic)
    return dynamic


def exception(kind: Any, value: Any = None, traceback: TracebackType | None = None) -> BaseException:
    """What `raise kind, value, traceback` raised."""
    if isinstance(kind, BaseException) or isinstance(value, kind):
        error = kind if isinstance(kind, BaseException) else value
    else:
        error = kind(*(value if isinstance(value, tuple) else () if value is None else (value,)))
    return error.with_traceback(traceback) if traceback else error


def _namespaces(caller: FrameType, globals: Names | None, locals: Any) -> tuple[Names, Any]:
    if globals is None:
        return caller.f_globals, caller.f_locals if locals is None else locals
    globals.setdefault("__builtins__", NAMES)
    return globals, locals


@functools.lru_cache(maxsize=256)
def _compiled(source: str, file: str, mode: str, inherited: frozenset[str]) -> CodeType:
    from graphrt.legacy.python2 import compiling, translation

    tree, features = translation.parse(source.removeprefix("\ufeff").replace("\r\n", "\n"), file, futures=inherited)
    tree = translation.give_meaning(tree, features, is_whole=False)
    if mode != "eval":
        return compiling.compile_tree(tree, file, translation.flags(features))
    if len(tree.body) != 1 or not isinstance(tree.body[0], ast.Expr):
        raise SyntaxError("invalid syntax", (file, 1, 1, source))
    return compiling.compile_tree(ast.Expression(tree.body[0].value), file, translation.flags(features))
