"""Lambda layers in files written by Python 3.6 and 3.7, whose bytecode today's Python cannot run.

A function without branches or loops is turned back into source, and compiled again.
"""

from __future__ import annotations

import base64
import io
import marshal
import struct
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from graphrt.errors import ModelError

_UNARY = {10: "+", 11: "-", 12: "not ", 15: "~"}
_BINARY = {16: "@", 19: "**", 20: "*", 22: "%", 23: "+", 24: "-", 26: "//", 27: "/", 64: "&", 65: "^", 66: "|"}
_IN_PLACE = {17: "@", 67: "**", 57: "*", 59: "%", 55: "+", 56: "-", 28: "//", 29: "/", 77: "&", 78: "^", 79: "|"}
_COMPARISONS = ("<", "<=", "==", "!=", ">", ">=", "in", "not in", "is", "is not")
_OTHER = {
    1: "POP_TOP", 25: "SUBSCRIPT", 83: "RETURN", 92: "UNPACK", 100: "CONST", 102: "TUPLE", 103: "LIST", 106: "ATTR",
    107: "COMPARE", 108: "IMPORT", 109: "IMPORT_FROM", 116: "GLOBAL", 124: "LOCAL", 125: "STORE", 131: "CALL",
    133: "SLICE", 136: "FREE", 141: "CALL_KW", 160: "ATTR", 161: "CALL",
}
_STAR_ARGUMENTS = 0x0C


class _OldCode(NamedTuple):
    arguments: int
    is_plain: bool
    bytecode: bytes
    constants: tuple[Any, ...]
    names: tuple[str, ...]
    variables: tuple[str, ...]
    free: tuple[str, ...]


class _Reader:
    """The part of the marshal format that a function's constants need."""

    def __init__(self, content: bytes) -> None:
        self._stream = io.BytesIO(content)
        self._shared: list[Any] = []

    def _numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self._stream.read(struct.calcsize(layout)))

    def read(self) -> Any:
        (tag,) = self._numbers("B")
        slot = len(self._shared)
        if tag & 0x80:
            self._shared.append(None)
        value = self._read(chr(tag & 0x7F))
        if tag & 0x80:
            self._shared[slot] = value
        return value

    def _read(self, kind: str) -> Any:
        if kind in "NTF.":
            return {"N": None, "T": True, "F": False, ".": ...}[kind]
        if kind == "c":
            arguments, keyword_only, _, _, flags = self._numbers("<5i")
            is_plain = not keyword_only and not flags & _STAR_ARGUMENTS
            code = _OldCode(arguments, is_plain, *(self.read() for _ in range(5)))
            if not isinstance(code.free, tuple):
                raise ValueError("another version of Python wrote it")
            for _ in range(3):  # Cells, file and name.
                self.read()
            self._numbers("<i")
            self.read()
            return code
        (number,) = self._numbers({"g": "<d", "z": "B", "Z": "B", ")": "B"}.get(kind, "<i"))
        if kind in "ig":
            return number
        if kind == "r":
            return self._shared[number]
        if kind in "()":
            return tuple(self.read() for _ in range(number))
        if kind in "szZaAut":
            return self._stream.read(number) if kind == "s" else self._stream.read(number).decode()
        raise ValueError(f"it holds a constant of kind {kind!r}")


def _statements(code: _OldCode) -> list[str]:
    lines: list[str] = []
    stack: list[str] = []

    def take(count: int) -> list[str]:
        return [stack.pop() for _ in range(count)][::-1]

    def keep(expression: str) -> str:
        """Every step gets a line of its own, so that things are computed in the order in which they were."""
        lines.append(f"_step{len(lines)} = {expression}")
        return lines[-1].partition(" ")[0]

    constants: dict[str, Any] = {}
    for opcode, argument in struct.iter_unpack("BB", code.bytecode):
        kind = _OTHER.get(opcode)
        if opcode in _UNARY:
            stack.append(keep(_UNARY[opcode] + stack.pop()))
        elif opcode in _BINARY or kind == "COMPARE":
            stack.append(keep(f" {_BINARY.get(opcode) or _COMPARISONS[argument]} ".join(take(2))))
        elif opcode in _IN_PLACE:
            left, right = take(2)
            lines.append(f"{left} {_IN_PLACE[opcode]}= {right}")
            stack.append(left)
        elif kind == "CONST" and not isinstance(code.constants[argument], _OldCode):
            value = code.constants[argument]
            stack.append(keep(f"float('{value}')" if isinstance(value, float) else repr(value)))
            constants[stack[-1]] = value
        elif kind in ("GLOBAL", "LOCAL", "FREE"):
            stack.append(keep({"GLOBAL": code.names, "LOCAL": code.variables, "FREE": code.free}[kind][argument]))
        elif kind in ("ATTR", "IMPORT_FROM"):
            stack.append(keep(f"{stack.pop() if kind == 'ATTR' else stack[-1]}.{code.names[argument]}"))
        elif kind == "IMPORT":
            level, wanted = take(2)
            stack.append(keep(f"__import__({code.names[argument]!r}, None, None, {wanted}, {level})"))
        elif kind == "SUBSCRIPT":
            stack.append(keep("{}[{}]".format(*take(2))))
        elif kind in ("TUPLE", "LIST", "SLICE"):
            items = "".join(f"{item}, " for item in take(argument))
            stack.append(keep({"TUPLE": "({})", "LIST": "[{}]", "SLICE": "slice({})"}[kind].format(items)))
        elif kind in ("CALL", "CALL_KW"):
            keywords = [f"{name}=" for name in constants[stack.pop()]] if kind == "CALL_KW" else []
            labels = [""] * (argument - len(keywords)) + keywords
            given = ", ".join(label + value for label, value in zip(labels, take(argument), strict=True))
            stack.append(keep(f"{stack.pop()}({given})"))
        elif kind == "UNPACK":
            parts = [f"_step{len(lines)}_{index}" for index in range(argument)]
            lines.append(f"[{', '.join(parts)}] = {stack.pop()}")
            stack.extend(reversed(parts))
        elif kind in ("STORE", "RETURN"):
            lines.append(f"{code.variables[argument]} = {stack.pop()}" if kind == "STORE" else f"return {stack.pop()}")
        elif kind == "POP_TOP":
            stack.pop()
        else:
            raise ValueError("it has a branch, a loop or an inner function, or Python 3.5 wrote it")
    return lines


def _recompile(code: _OldCode) -> CodeType:
    if not code.is_plain:
        raise ValueError("it takes *args, **kwargs or keyword-only arguments")
    source = "\n".join([
        f"def outer({', '.join(code.free)}):",
        f" def function({', '.join(code.variables[:code.arguments])}):",
        *(f"  {line}" for line in _statements(code)),
    ])
    compiled = compile(source, "<Lambda layer>", "exec")
    for _ in ("outer", "function"):
        compiled = next(constant for constant in compiled.co_consts if isinstance(constant, CodeType))
    return compiled


def _is_current(content: bytes) -> bool:
    """Asking marshal would be simpler, but it can crash on another version's code."""
    mine = marshal.dumps((lambda: None).__code__)
    start = next(offset for offset in range(1, len(mine), 4) if mine[offset] & 0x7F == ord("s"))
    if len(content) <= start or content[start] & 0x7F != ord("s"):
        return False
    try:
        _Reader(content).read()
    except (IndexError, ValueError, struct.error):
        return True
    return False


def also_old_functions(func_load: Callable[..., Any]) -> Callable[..., Any]:
    def load(code: Any, defaults: Any = None, closure: Any = None, globs: Any = None) -> Any:
        if isinstance(code, tuple | list):
            code, defaults, closure = code
        # Keras wrote the bytes as they were before 2.1.
        content = base64.b64decode(code) if code.isascii() else code.encode("raw_unicode_escape")
        if not _is_current(content):
            try:
                content = marshal.dumps(_recompile(_Reader(content).read()))
            except (AttributeError, IndexError, KeyError, SyntaxError, ValueError, struct.error) as error:
                raise ModelError(
                    f"A Lambda layer in this model holds the bytecode of an older Python, which cannot be translated "
                    f"({error}). Build the model in code and call model.load_weights() on the same file."
                ) from None
        return func_load(base64.b64encode(content).decode(), defaults and tuple(defaults), closure, globs)

    return load
