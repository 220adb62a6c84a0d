"""A code object of Python 2.7 or 3.5 to 3.7, read from marshal's bytes or from the arguments of CodeType."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_RETURN_VALUE = 83
_FIRST_WITH_ARGUMENT = 90


def _opcodes(runs: str) -> dict[int, str]:
    """A number begins a run of consecutive opcodes."""
    table, opcode = {}, 0
    for word in runs.split():
        if word.isdigit():
            opcode = int(word)
        else:
            table[opcode] = word
            opcode += 1
    return table


_SHARED = _opcodes("""
    1 POP_TOP ROT_TWO ROT_THREE DUP_TOP 9 NOP UNARY_POSITIVE UNARY_NEGATIVE UNARY_NOT UNARY_CONVERT 15 UNARY_INVERT
    BINARY_MATRIX_MULTIPLY INPLACE_MATRIX_MULTIPLY 19 BINARY_POWER BINARY_MULTIPLY BINARY_DIVIDE BINARY_MODULO
    BINARY_ADD BINARY_SUBTRACT BINARY_SUBSCR BINARY_FLOOR_DIVIDE BINARY_TRUE_DIVIDE INPLACE_FLOOR_DIVIDE
    INPLACE_TRUE_DIVIDE 54 STORE_MAP INPLACE_ADD INPLACE_SUBTRACT INPLACE_MULTIPLY INPLACE_DIVIDE INPLACE_MODULO
    STORE_SUBSCR DELETE_SUBSCR BINARY_LSHIFT BINARY_RSHIFT BINARY_AND BINARY_XOR BINARY_OR INPLACE_POWER GET_ITER
    75 INPLACE_LSHIFT INPLACE_RSHIFT INPLACE_AND INPLACE_XOR INPLACE_OR BREAK_LOOP WITH_CLEANUP 83 RETURN_VALUE
    86 YIELD_VALUE POP_BLOCK END_FINALLY 92 UNPACK_SEQUENCE FOR_ITER 95 STORE_ATTR DELETE_ATTR STORE_GLOBAL
    DELETE_GLOBAL 100 LOAD_CONST 102 BUILD_TUPLE BUILD_LIST BUILD_SET BUILD_MAP LOAD_ATTR COMPARE_OP IMPORT_NAME
    IMPORT_FROM JUMP_FORWARD JUMP_IF_FALSE_OR_POP JUMP_IF_TRUE_OR_POP JUMP_ABSOLUTE POP_JUMP_IF_FALSE POP_JUMP_IF_TRUE
    LOAD_GLOBAL 119 CONTINUE_LOOP SETUP_LOOP SETUP_EXCEPT SETUP_FINALLY 124 LOAD_FAST STORE_FAST DELETE_FAST
    130 RAISE_VARARGS 133 BUILD_SLICE 135 LOAD_CLOSURE LOAD_DEREF STORE_DEREF DELETE_DEREF 143 SETUP_WITH
    146 SET_ADD MAP_ADD
""")
# 3.6 gave these numbers other meanings.
_CALLS_BEFORE_3_6 = _opcodes("""
    131 CALL_PAIRS MAKE_FUNCTION_COUNTED 134 MAKE_CLOSURE_COUNTED 140 CALL_PAIRS_VAR CALL_PAIRS_KW CALL_PAIRS_VAR_KW
""")
_PYTHON_3 = _opcodes("""
    5 DUP_TOP_TWO 69 GET_YIELD_FROM_ITER 72 YIELD_FROM 82 NOP 89 POP_EXCEPT 94 UNPACK_EX 144 EXTENDED_ARG LIST_APPEND
    149 BUILD_LIST_UNPACK BUILD_MAP_UNPACK BUILD_MAP_UNPACK BUILD_TUPLE_UNPACK BUILD_SET_UNPACK
""")
_OPCODES = {
    "2.7": _SHARED | _CALLS_BEFORE_3_6 | _opcodes("""
        5 ROT_FOUR 30 SLICE+0 SLICE+1 SLICE+2 SLICE+3 40 STORE_SLICE+0 STORE_SLICE+1 STORE_SLICE+2 STORE_SLICE+3
        50 DELETE_SLICE+0 DELETE_SLICE+1 DELETE_SLICE+2 DELETE_SLICE+3 71 PRINT_ITEM PRINT_NEWLINE PRINT_ITEM_TO
        PRINT_NEWLINE_TO 94 LIST_APPEND 99 DUP_TOPX 145 EXTENDED_ARG
    """),
    "3.5": _SHARED | _PYTHON_3 | _CALLS_BEFORE_3_6,
    "3.7": _SHARED | _PYTHON_3 | _opcodes("""
        131 CALL_FUNCTION MAKE_FUNCTION 141 CALL_FUNCTION_KW CALL_FUNCTION_EX 155 FORMAT_VALUE BUILD_CONST_KEY_MAP
        BUILD_STRING BUILD_TUPLE_UNPACK 160 LOAD_ATTR CALL_FUNCTION
    """),
}


class Instruction(NamedTuple):
    offset: int
    name: str
    argument: int
    end: int


class OldCode(NamedTuple):
    is_python2: bool
    arguments: int
    keyword_only: int
    flags: int
    bytecode: bytes
    constants: tuple[object, ...]
    names: tuple[str, ...]
    variables: tuple[str, ...]
    file: str
    name: str
    line: int
    free: tuple[str, ...]
    cells: tuple[str, ...]

    @property
    def dialect(self) -> str:
        """3.4 counts as 3.5, and 3.6 as 3.7. All code ends in a return, which has an argument since 3.6."""
        return "2.7" if self.is_python2 else "3.5" if self.bytecode[-1] == _RETURN_VALUE else "3.7"

    def instructions(self) -> Iterator[Instruction]:
        opcodes, start, offset, high = _OPCODES[self.dialect], 0, 0, 0
        while offset < len(self.bytecode):
            opcode = self.bytecode[offset]
            width = 1 if self.dialect == "3.7" else 2 * (opcode >= _FIRST_WITH_ARGUMENT)
            argument = high << 8 * width | int.from_bytes(self.bytecode[offset + 1:offset + 1 + width], "little")
            offset += 1 + width
            if opcodes.get(opcode) == "EXTENDED_ARG":
                high = argument
            else:
                yield Instruction(start, opcodes.get(opcode, f"opcode {opcode}"), argument, offset)
                start, high = offset, 0


def from_arguments(arguments: Sequence[Any]) -> OldCode | None:
    """From what a pickle passes to CodeType. None if Python 3.8 or later wrote it."""
    if len(arguments) > 15:
        return None
    is_python2 = not isinstance(arguments[4], int)
    fields: list[Any] = [arguments[0], 0, *arguments[1:]] if is_python2 else list(arguments)
    count, keyword_only, _, _, flags, bytecode, constants, names, variables, file, name, line, _, free, cells = (
        fields + [(), ()]
    )[:15]
    if isinstance(bytecode, str):
        bytecode = bytecode.encode("latin1")
    if is_python2:
        constants, names, variables, file, name, free, cells = _text((
            constants, names, variables, file, name, free, cells
        ))
    return OldCode(
        is_python2, count, keyword_only, flags, bytecode, constants, names, variables, file, name, line, free, cells
    )


def _text(value: Any) -> Any:
    """Python 2's strings, at any depth."""
    if type(value) in (tuple, frozenset):
        return type(value)(map(_text, value))
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value


def from_marshal(content: bytes) -> OldCode | None:
    """None if Python 3.8 or later wrote it. Today's marshal cannot tell: it may crash on another version's code."""
    try:
        return _Unmarshaller(content).read()
    except _NewerPython:
        return None


class _NewerPython(Exception):
    pass


class _Unmarshaller:
    def __init__(self, content: bytes) -> None:
        self._stream = io.BytesIO(content)
        self._is_python2 = content[0] == ord("c")  # Python 3 sets the top bit, to allow references.
        self._shared: list[object] = []
        if not self._is_python2 and content[21] & 0x7F != ord("s"):
            raise _NewerPython  # 3.8 to 3.10 have a longer header.

    def _numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self._stream.read(struct.calcsize(layout)))

    def read(self) -> Any:
        (tag,) = self._numbers("B")
        slot, is_shared = len(self._shared), tag & 0x80 or (self._is_python2 and tag == ord("t"))
        if is_shared:
            self._shared.append(None)
        value = self._read(chr(tag & 0x7F))
        if is_shared:
            self._shared[slot] = value
        return value

    def _read(self, kind: str) -> object:
        if kind in "NTF.":
            return {"N": None, "T": True, "F": False, ".": ...}[kind]
        if kind == "c":
            return self._code()
        if kind == "y":
            return complex(*self._numbers("<2d"))
        (number,) = self._numbers({"g": "<d", "I": "<q", "z": "B", "Z": "B", ")": "B"}.get(kind, "<i"))
        if kind in "iIg":
            return number
        if kind == "l":
            size = sum(digit << 15 * place for place, digit in enumerate(self._numbers(f"<{abs(number)}H")))
            return size if number > 0 else -size
        if kind in "rR":
            return self._shared[number]
        if kind in "()>":
            return (frozenset if kind == ">" else tuple)(self.read() for _ in range(number))
        if kind in "szZaAut":
            content = self._stream.read(number)
            is_bytes = kind == "s" or (kind == "t" and self._is_python2)
            return content if is_bytes else content.decode(errors="surrogatepass")
        raise ValueError(f"it holds a constant of kind {kind!r}")

    def _code(self) -> OldCode | None:
        header = self._numbers("<4i" if self._is_python2 else "<5i")
        bytecode, constants, names, variables, free = (self.read() for _ in range(5))
        if not isinstance(free, tuple):
            raise _NewerPython  # Since 3.11, the kinds of the variables stand here.
        cells, file, name = (self.read() for _ in range(3))
        (line,) = self._numbers("<i")
        return from_arguments(
            (*header, bytecode, constants, names, variables, file, name, line, self.read(), free, cells)
        )
