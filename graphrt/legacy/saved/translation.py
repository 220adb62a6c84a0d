"""Turns old bytecode into a code object of today's Python, by way of source.

Each instruction becomes a few statements on a list that plays the old stack. So nothing has to be guessed about the
shape of the original, and the result is an ordinary function, which Keras and cloudpickle can save again. The
old names need not be legal today, so the source has numbered ones, which are exchanged after compiling.
"""

from __future__ import annotations

import ast
import textwrap
from types import CodeType

from graphrt.legacy.saved import python2, statements
from graphrt.legacy.saved.old_code import Instruction, OldCode

_STAR, _DOUBLE_STAR, _GENERATOR = 0x04, 0x08, 0x20

# `blocks` holds (kind, target, height of the stack). `leaving` is a return, break, continue or exception on its way
# through them. Raising `handled` again makes it the current exception, for a bare `raise` and for sys.exc_info().
_FUNCTION = """\
def made({parameters}):
{declarations}
    import builtins
    stack, blocks, at, handled, gap = [], [], 0, None, ""
    push, pop = stack.append, stack.pop
    while True:
        leaving = None
        try:
            try:
                if handled is not None:
                    raise handled
            finally:
                while True:
{body}
                if leaving is None:
                    continue
        except builtins.BaseException as error:
            leaving = leaving or ("raise", error)
        why, value = leaving
        while blocks:
            kind, at, height = blocks[-1]
            if kind == "loop" and why == "continue":
                at = value
                break
            del blocks[-1], stack[height:]
            if kind == "handler":
                handled = at
            elif kind == "loop":
                if why == "break":
                    break
            elif why == "raise":
                if {restores_exception}:
                    blocks.append(("handler", handled, height))
                handled = value
                stack += value.__traceback__, value, builtins.type(value)
                break
            elif kind == "finally":
                push(leaving)
                break
        else:
            if why == "raise":
                raise value
            return value
{never_run}
"""


def translate(code: OldCode) -> CodeType:
    names = _Names()
    outer = ", ".join(map(names.variable, code.free))
    source = f"def outer({outer}):\n{textwrap.indent(_Function(code, names).source(), '    ')}"
    # Not the real file's name: AutoGraph would read today's text at that place, and run it instead.
    title = f"<saved function {code.name}, {code.file!r} line {code.line}>"
    compiled = compile(source, title, "exec", dont_inherit=True)
    for _ in ("outer", "made"):
        compiled = next(constant for constant in compiled.co_consts if isinstance(constant, CodeType))
    return names.restore(compiled).replace(co_name=code.name)


class _Names:
    def __init__(self) -> None:
        self._numbered: dict[tuple[str, str], str] = {}

    def _number(self, kind: str, name: str) -> str:
        # A closure's cells are in the alphabetical order of these.
        return self._numbered.setdefault((kind, name), f"{kind}{len(self._numbered):06}")

    def variable(self, name: str) -> str:
        return self._number("variable", name)

    def other(self, name: str) -> str:
        return self._number("name", name)

    def restore(self, code: CodeType) -> CodeType:
        real = {numbered: name for (_, name), numbered in self._numbered.items()}

        def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(real.get(name, name) for name in names)

        def variables(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(real.get(name, f".{name}") for name in names)

        return code.replace(
            co_names=renamed(code.co_names), co_varnames=variables(code.co_varnames),
            co_freevars=variables(code.co_freevars), co_cellvars=variables(code.co_cellvars),
            co_consts=tuple(self.restore(item) if isinstance(item, CodeType) else item for item in code.co_consts),
        )


class _Function:
    def __init__(self, code: OldCode, names: _Names) -> None:
        self._code, self._names = code, names
        self._instructions = list(code.instructions())
        self._inner = code  # The code object that was loaded last, of which a function is about to be made.

    def source(self) -> str:
        code, names = self._code, self._names
        declarations = [f"nonlocal {names.variable(name)}" for name in code.free]
        declarations += [f"global {names.other(name)}" for name in code.names]
        never_run = [f"{names.variable(name)} = None" for name in (*code.variables, *code.cells)]
        never_run += ["yield"] if code.flags & _GENERATOR else []
        return _FUNCTION.format(
            parameters=self._parameters(), declarations=_indented(declarations, 1), body=_indented(self._body(), 5),
            restores_exception=not code.is_python2, never_run=_indented(never_run, 1),
        )

    def _parameters(self) -> str:
        code = self._code
        variables = map(self._names.variable, code.variables)
        positional = [next(variables) for _ in range(code.arguments)]
        named = [next(variables) for _ in range(code.keyword_only)]
        star = [f"*{next(variables)}"] if code.flags & _STAR else ["*"] if named else []
        return ", ".join([*positional, *star, *named, *([f"**{next(variables)}"] if code.flags & _DOUBLE_STAR else [])])

    def _body(self) -> list[str]:
        targets = {statements.target(instruction) for instruction in self._instructions}
        lines = ["if at == 0:"]
        for instruction in self._instructions:
            if instruction.offset and instruction.offset in targets:
                lines += [f"    at = {instruction.offset}", f"if at == {instruction.offset}:"]
            lines.append(_indented([self._statements(instruction)], 1))
        return [*lines, "raise builtins.ValueError('This saved function is damaged: it jumps to nowhere.')"]

    def _statements(self, instruction: Instruction) -> str:
        code, (_, name, argument, _) = self._code, instruction
        operand = ""
        if name == "LOAD_CONST":
            constant = code.constants[argument]
            if isinstance(constant, OldCode):
                self._inner, constant = constant, None
            operand = _literal(constant)
        elif name.endswith("_FAST"):
            operand = self._names.variable(code.variables[argument])
        elif name.endswith("_DEREF"):
            operand = self._names.variable((*code.cells, *code.free)[argument])
        elif name == "LOAD_GLOBAL" and code.is_python2 and code.names[argument] in python2.BUILTINS:
            return statements.python2_builtin(code.names[argument])
        elif name.endswith(("_GLOBAL", "_ATTR", "_FROM")) and name != "YIELD_FROM":
            operand = self._names.other(code.names[argument])
        elif name == "IMPORT_NAME":
            operand = repr(code.names[argument])
        elif name.startswith("MAKE_"):
            operand = f"{_Function(self._inner, self._names).source()}\nmade.__name__ = {self._inner.name!r}"
        elif name == "BUILD_MAP" and (code.is_python2 or any(i.name == "STORE_MAP" for i in self._instructions)):
            return "push({})"  # Until 3.4 the argument was only a guess at the size.
        return statements.of(instruction, operand, code.is_python2)


def _indented(lines: list[str], depth: int) -> str:
    return textwrap.indent("\n".join(lines), "    " * depth)


def _literal(value: object) -> str:
    if isinstance(value, tuple | frozenset):
        items = "".join(f"{_literal(item)}, " for item in value)
        return f"({items})" if isinstance(value, tuple) else f"builtins.frozenset(({items}))"
    if isinstance(value, complex):
        return f"builtins.complex({_literal(value.real)}, {_literal(value.imag)})"
    if value is None or value is ... or isinstance(value, int | float | str | bytes):
        return ast.unparse(ast.Constant(value))
    raise ValueError(f"it holds a constant of type {type(value).__name__}")
