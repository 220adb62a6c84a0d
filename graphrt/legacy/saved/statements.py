"""What each old instruction does, as statements for the function that `translation` builds.

In that function `continue` goes to the offset `at`, and `break` acts on `leaving` or on a change of `handled`.
"""

from __future__ import annotations

from graphrt.legacy.saved.old_code import Instruction

_OPERATORS = {
    "POWER": "**", "MULTIPLY": "*", "MATRIX_MULTIPLY": "@", "TRUE_DIVIDE": "/", "FLOOR_DIVIDE": "//", "MODULO": "%",
    "ADD": "+", "SUBTRACT": "-", "LSHIFT": "<<", "RSHIFT": ">>", "AND": "&", "XOR": "^", "OR": "|",
}
_COMPARISONS = ("<", "<=", "==", "!=", ">", ">=", "in", "not in", "is", "is not")
_RELATIVE_JUMPS = ("JUMP_FORWARD", "FOR_ITER", "SETUP_LOOP", "SETUP_EXCEPT", "SETUP_FINALLY", "SETUP_WITH")
_PYTHON2 = "import graphrt.legacy.saved.python2 as python2\n"

_TAKE = "items = stack[builtins.len(stack) - {count}:]; del stack[builtins.len(stack) - {count}:]\n"
_JUMP = "at = {target}; continue"
_CHAIN = _TAKE + "joined = []\nfor item in items: joined.extend(item)\n"
_PAIRS = "builtins.dict(builtins.zip(items[::2], items[1::2]))"
_BOUNDS = (
    "lower = upper = None", "upper = None; lower = pop()",
    "upper = pop(); lower = None", "upper = pop(); lower = pop()",
)
_END_HANDLER = "if blocks and blocks[-1][0] == 'handler': handled = blocks.pop()[1]"

_TEMPLATES = {
    "NOP": "pass",
    "POP_TOP": "pop()",
    "ROT_TWO": "stack.insert(-1, pop())",
    "ROT_THREE": "stack.insert(-2, pop())",
    "ROT_FOUR": "stack.insert(-3, pop())",
    "DUP_TOP": "push(stack[-1])",
    "DUP_TOP_TWO": "stack += stack[-2:]",
    "DUP_TOPX": "stack += stack[-{count}:]",
    "UNARY_POSITIVE": "push(+pop())",
    "UNARY_NEGATIVE": "push(-pop())",
    "UNARY_NOT": "push(not pop())",
    "UNARY_INVERT": "push(~pop())",
    "UNARY_CONVERT": "push(builtins.repr(pop()))",
    **{f"BINARY_{name}": f"push(pop(-2) {sign} pop())" for name, sign in _OPERATORS.items()},
    **{f"INPLACE_{name}": f"right = pop(); stack[-1] {sign}= right" for name, sign in _OPERATORS.items()},
    "BINARY_DIVIDE": _PYTHON2 + "push(python2.divide(pop(-2), pop()))",
    "INPLACE_DIVIDE": _PYTHON2 + "push(python2.divide_in_place(pop(-2), pop()))",
    "BINARY_SUBSCR": "push(pop(-2)[pop()])",
    "STORE_SUBSCR": "pop(-2)[pop()] = pop(-3)",
    "DELETE_SUBSCR": "del pop(-2)[pop()]",
    **{f"SLICE+{form}": f"{bounds}; push(pop()[lower:upper])" for form, bounds in enumerate(_BOUNDS)},
    **{f"STORE_SLICE+{form}": f"{bounds}; pop()[lower:upper] = pop(-2)" for form, bounds in enumerate(_BOUNDS)},
    **{f"DELETE_SLICE+{form}": f"{bounds}; del pop()[lower:upper]" for form, bounds in enumerate(_BOUNDS)},
    **{f"LOAD_{place}": "push({operand})" for place in ("CONST", "FAST", "DEREF", "GLOBAL")},
    **{f"STORE_{place}": "{operand} = pop()" for place in ("FAST", "DEREF", "GLOBAL")},
    **{f"DELETE_{place}": "del {operand}" for place in ("FAST", "DEREF", "GLOBAL")},
    "LOAD_CLOSURE": "push(None)",  # The inner `def` finds its cells by name.
    "LOAD_ATTR": "push(pop().{operand})",
    "STORE_ATTR": "pop().{operand} = pop(-2)",
    "DELETE_ATTR": "del pop().{operand}",
    "IMPORT_NAME": "push(builtins.__import__({operand}, builtins.globals(), None, pop(), builtins.max(pop(), 0)))",
    "IMPORT_FROM": "push(stack[-1].{operand})",
    "BUILD_TUPLE": _TAKE + "push((*items,))",
    "BUILD_LIST": _TAKE + "push(items)",
    "BUILD_SET": _TAKE + "push({{*items}})",
    "BUILD_SLICE": _TAKE + "push(builtins.slice(*items))",
    "BUILD_STRING": _TAKE + "push(''.join(items))",
    "BUILD_MAP": _TAKE.replace("{count}", "2 * {count}") + f"push({_PAIRS})",
    "BUILD_CONST_KEY_MAP": "keys = pop()\n" + _TAKE + "push(builtins.dict(builtins.zip(keys, items)))",
    "BUILD_TUPLE_UNPACK": _CHAIN + "push((*joined,))",
    "BUILD_LIST_UNPACK": _CHAIN + "push(joined)",
    "BUILD_SET_UNPACK": _CHAIN + "push({{*joined}})",
    "BUILD_MAP_UNPACK": _TAKE.replace("{count}", "{low}") + "push({{}})\nfor item in items: stack[-1].update(item)",
    "LIST_APPEND": "item = pop(); stack[-{count}].append(item)",
    "SET_ADD": "item = pop(); stack[-{count}].add(item)",
    "MAP_ADD": "key = pop(); item = pop(); stack[-{count}][key] = item",
    "STORE_MAP": "key = pop(); item = pop(); stack[-1][key] = item",
    "CALL_FUNCTION": _TAKE + "push(pop()(*items))",
    "CALL_FUNCTION_KW": "keys = pop()\n" + _TAKE + (
        "split = {count} - builtins.len(keys)\n"
        "push(pop()(*items[:split], **builtins.dict(builtins.zip(keys, items[split:]))))"
    ),
    "CALL_FUNCTION_EX": "named = pop() if {count} & 1 else {{}}; push(pop(-2)(*pop(), **named))",
    "FORMAT_VALUE": (
        "layout = pop() if {count} & 4 else ''\n"
        "if {count} & 3: push((None, builtins.str, builtins.repr, builtins.ascii)[{count} & 3](pop()))\n"
        "push(builtins.format(pop(), layout))"
    ),
    "MAKE_FUNCTION": (
        "{operand}\nmade.__qualname__ = pop(); pop()\n"
        "if {count} & 8: pop()\n"
        "if {count} & 4: made.__annotations__ = pop()\n"
        "if {count} & 2: made.__kwdefaults__ = pop()\n"
        "if {count} & 1: made.__defaults__ = pop()\n"
        "push(made)"
    ),
    "GET_ITER": "push(builtins.iter(pop()))",
    "GET_YIELD_FROM_ITER": "pass",
    "FOR_ITER": "push(builtins.next(stack[-1], stack))\nif stack[-1] is stack: del stack[-2:]; " + _JUMP,
    "YIELD_VALUE": "push((yield pop()))",
    "YIELD_FROM": "pop(); push((yield from pop()))",
    "JUMP_FORWARD": _JUMP,
    "JUMP_ABSOLUTE": _JUMP,
    "POP_JUMP_IF_TRUE": f"if pop(): {_JUMP}",
    "POP_JUMP_IF_FALSE": f"if not pop(): {_JUMP}",
    "JUMP_IF_TRUE_OR_POP": f"if stack[-1]: {_JUMP}\npop()",
    "JUMP_IF_FALSE_OR_POP": f"if not stack[-1]: {_JUMP}\npop()",
    **{
        f"SETUP_{kind.upper()}": f"blocks.append(({kind!r}, {{target}}, builtins.len(stack)))"
        for kind in ("loop", "except", "finally")
    },
    "POP_BLOCK": "del stack[blocks.pop()[2]:]",
    "POP_EXCEPT": "handled = blocks.pop()[1]; at = {target}; break",
    "RETURN_VALUE": "leaving = 'return', pop(); break",
    "BREAK_LOOP": "leaving = 'break', None; break",
    "CONTINUE_LOOP": "leaving = 'continue', {target}; break",
    # A handler is entered with None, with a `leaving`, or with a traceback, an exception and its class.
    "END_FINALLY": (
        "leaving = pop()\n"
        "if builtins.isinstance(leaving, builtins.type): leaving = 'raise', pop()\n"
        "if leaving: break"
    ),
    "SETUP_WITH": (
        "manager = pop(); push(manager.__exit__); item = manager.__enter__()\n"
        "blocks.append(('finally', {target}, builtins.len(stack))); push(item)"
    ),
    "WITH_CLEANUP": (
        "if not builtins.isinstance(stack[-1], builtins.type): pop(-2)(None, None, None)\n"
        "elif pop(-4)(*stack[:-4:-1]):\n"
        "    stack[-3:] = [None]\n"
        f"    {_END_HANDLER}\n"
        "    at = {target}; break"
    ),
    "PRINT_ITEM": "builtins.print(gap, pop(), sep='', end=''); gap = ' '",
    "PRINT_ITEM_TO": "builtins.print(gap, pop(-2), sep='', end='', file=pop()); gap = ' '",
    "PRINT_NEWLINE": "builtins.print(); gap = ''",
    "PRINT_NEWLINE_TO": "builtins.print(file=pop()); gap = ''",
}


def target(instruction: Instruction) -> int | None:
    """Where the instruction may go by way of `at`."""
    _, name, argument, end = instruction
    if name in _RELATIVE_JUMPS:
        return end + argument
    if name in ("POP_EXCEPT", "WITH_CLEANUP"):
        return end
    return argument if "JUMP" in name or name == "CONTINUE_LOOP" else None


def python2_builtin(name: str) -> str:
    return f"{_PYTHON2}push(builtins.globals().get({name!r}, python2.BUILTINS[{name!r}]))"


def of(instruction: Instruction, operand: str, is_python2: bool) -> str:
    """`operand` is the source of the constant, name or inner function that the instruction refers to."""
    _, name, count, _ = instruction
    low, high = count & 0xFF, count >> 8 & 0xFF
    if name in _TEMPLATES:
        return _TEMPLATES[name].format(count=count, low=low, operand=operand, target=target(instruction))
    if name == "COMPARE_OP":
        if count == len(_COMPARISONS):
            return "push(builtins.issubclass(pop(-2), pop()))"
        return f"push(pop(-2) {_COMPARISONS[count]} pop())"
    if name.startswith("UNPACK_"):
        rest = low if name == "UNPACK_EX" else None
        parts = [f"part{index}" for index in range(count if rest is None else low + 1 + high)]
        targets = ", ".join("*" * (index == rest) + part for index, part in enumerate(parts))
        return f"[{targets}] = pop(); stack += [{', '.join(reversed(parts))}]"
    if name.startswith("CALL_PAIRS"):
        more = f"more = {'pop()' if '_VAR' in name else '()'}\n"
        keywords = f"{_TAKE.format(count=2 * high)}keywords = {_PAIRS}\n"
        return (
            f"named = {'pop()' if '_KW' in name else '{}'}\n{more + keywords if is_python2 else keywords + more}"
            f"{_TAKE.format(count=low)}push(pop()(*items, *more, **keywords, **named))"
        )
    if name.endswith("_COUNTED"):
        unused = 1 + (not is_python2) + ("CLOSURE" in name) + (count >> 16)  # Code, name, cells and annotations.
        return (
            f"{operand}\ndel stack[-{unused}:]\n{_TAKE.format(count=2 * high)}made.__kwdefaults__ = {_PAIRS} or None\n"
            f"{_TAKE.format(count=low)}made.__defaults__ = (*items,) or None; push(made)"
        )
    if name == "RAISE_VARARGS":
        return _raise(count, is_python2)
    # Only if it is reached: an agent must still open when it holds a function that is never called.
    return (
        f"raise builtins.NotImplementedError('This saved function defines a class, or uses exec or async ({name}), "
        "which graphrt cannot take from an old Python. Define it in your code, and pass it in custom_objects.')"
    )


def _raise(count: int, is_python2: bool) -> str:
    if count < 2:
        return "raise pop()" if count else "raise"
    if not is_python2:
        return "raise pop(-2) from pop()"
    return _TAKE.format(count=count) + (
        "raise items[1] if builtins.isinstance(items[1], items[0]) else items[0](items[1])"
    )
