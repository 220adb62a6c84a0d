"""Saves the function of a Lambda layer so that the old stack can load it.

Keras stores bytecode, which only the Python that wrote it can run. We store Python 3.7's bytecode for a function with
the same parameters that evaluates the source of the user's. Python 3.6 runs that too, and graphrt translates it.
"""

from __future__ import annotations

import ast
import base64
import copy
import dis
import inspect
import linecache
import marshal
import struct
import warnings
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

_LOAD_CONST, _LOAD_GLOBAL, _LOAD_FAST, _LOAD_DEREF, _CALL_FUNCTION, _RETURN_VALUE = 100, 116, 124, 136, 131, 83
_OPTIMIZED_WITH_NEW_LOCALS, _NESTED, _NO_FREE = 0x03, 0x10, 0x40
_CODE = b"\xe3"
_MARK = "(lambda _scope: exec("
Dumped = tuple[str, object, object]


def for_python_37(func_dump: Callable[[FunctionType], Dumped]) -> Callable[[FunctionType], Dumped]:
    """A Lambda layer is saved in a form that the old stack loads."""

    def dump(function: FunctionType) -> Dumped:
        native, defaults, closure = func_dump(function)
        code = function.__code__
        expression = _expression(code)
        if expression is None:
            warnings.warn(
                f"The Lambda layer's function {code.co_name} ({code.co_filename}:{code.co_firstlineno}) has no source "
                "that Python 3.7 could run, so only this version of Python can load a model saved with it. "
                "Its weights load anywhere.", stacklevel=2,
            )
            return native, defaults, closure
        return base64.encodebytes(_forwarding_code(code, expression)).decode(), defaults, closure

    return dump


def _expression(code: CodeType) -> str | None:
    """Gives a function of the free variables, which gives the user's function."""
    if code.co_names == ("eval",) and (earlier := next((c for c in code.co_consts if str(c).startswith(_MARK)), None)):
        return str(earlier)
    if code.co_kwonlyargcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        return None
    for source in _candidates(code):
        # The file may have changed since, and a line may hold several lambdas.
        try:
            ast.parse(source, feature_version=(3, 7))
            outer = _inner_code(compile(source, code.co_filename, "exec", dont_inherit=True))
        except SyntaxError:
            continue
        if _essence(_inner_code(outer)) == _essence(code):
            return f"{_MARK}{source!r}, globals(), _scope) or _scope['_make'])({{}})"
    return None


def _candidates(code: CodeType) -> Iterator[str]:
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda | ast.FunctionDef) and node.lineno == code.co_firstlineno:
            bare = copy.copy(node)
            # Keras saves the values of the defaults.
            parameters = [ast.arg(name) for name in code.co_varnames[:code.co_argcount]]
            bare.args = ast.arguments([], parameters, None, [], [], None, [])
            if isinstance(bare, ast.FunctionDef):
                bare.returns = None
            maker = ast.parse(f"def _make({', '.join(code.co_freevars)}): return {getattr(node, 'name', 0)}")
            body = maker.body[0].body  # type: ignore[attr-defined]
            body.insert(0, ast.Return(bare) if isinstance(bare, ast.Lambda) else bare)
            yield ast.unparse(maker).removesuffix("\n    return 0")


def _inner_code(code: CodeType) -> CodeType:
    return next(constant for constant in code.co_consts if isinstance(constant, CodeType))


def _essence(code: CodeType) -> list[object]:
    """What a function does, apart from how the compiler chose to call the attributes of an imported module."""
    return [
        (step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), _operand(step))
        for step in dis.get_instructions(code) if step.opname not in ("PUSH_NULL", "EXTENDED_ARG")
    ]


def _operand(step: dis.Instruction) -> object:
    if isinstance(step.argval, CodeType):
        return _essence(step.argval)
    return None if step.opcode in dis.hasjrel or ".<locals>." in str(step.argval) else repr(step.argval)


def _forwarding_code(code: CodeType, expression: str) -> bytes:
    """`return eval(expression)(*free_variables)(*parameters)`, as Python 3.7 marshals it."""
    parameters, free = code.co_varnames[:code.co_argcount], code.co_freevars
    steps = [(_LOAD_GLOBAL, 0), (_LOAD_CONST, 1), (_CALL_FUNCTION, 1)]
    for load, count in ((_LOAD_DEREF, len(free)), (_LOAD_FAST, len(parameters))):
        steps += [*((load, index) for index in range(count)), (_CALL_FUNCTION, count)]
    bytecode = bytes(byte for step in (*steps, (_RETURN_VALUE, 0)) for byte in step)
    flags = _OPTIMIZED_WITH_NEW_LOCALS | (_NESTED if free else _NO_FREE)
    header = struct.pack("<5i", len(parameters), 0, len(parameters), 2 + len(parameters) + len(free), flags)
    fields = (bytecode, (None, expression), ("eval",), parameters, free, (), "<Lambda layer>", code.co_name)
    return _CODE + header + b"".join(map(_marshalled, fields)) + struct.pack("<i", 1) + _marshalled(b"")


def _marshalled(value: Any) -> bytes:
    return marshal.dumps(value, 2)  # This version of the format has no references, which count from the start.
