"""Python 2's built-in names."""

from __future__ import annotations

import builtins
import decimal
import functools
import importlib
import itertools
import math
import operator
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from graphrt.legacy.python2 import vocabulary
from graphrt.legacy.python2.runtime import (
    attributes,
    evaluation,
    files,
    formatting,
    hashing,
    imports,
    ordering,
    strings,
)
from graphrt.legacy.python2.runtime.namespace import NAMES

_EXACT = decimal.Context(prec=1200, rounding=decimal.ROUND_HALF_UP)  # Room for every digit of a float.


def old_range(*bounds: int) -> list[int]:
    return list(range(*bounds))


def old_zip(*iterables: Iterable[Any]) -> list[tuple[Any, ...]]:
    return list(zip(*iterables, strict=False))


def old_map(function: Callable[..., Any] | None, first: Iterable[Any], *others: Iterable[Any]) -> list[Any]:
    function = formatting.to_str if function is str else function
    if not others:
        return list(first) if function is None else [function(item) for item in strings.string(first)]
    rows = itertools.zip_longest(first, *others)
    return list(rows) if function is None else [function(*row) for row in rows]


def old_filter(function: Callable[[Any], object] | None, iterable: Iterable[Any]) -> Any:
    kept = [item for item in strings.string(iterable) if (item if function is None else function(item))]
    if isinstance(iterable, str | bytes):
        return "".join(kept)
    return tuple(kept) if isinstance(iterable, tuple) else kept


def old_round(number: Any, ndigits: int = 0) -> float:
    """Halves go away from zero, and the result is a float."""
    if isinstance(number, str | bytes):
        raise TypeError("a float is required")
    value, places = float(number), operator.index(ndigits)
    if not math.isfinite(value) or places > 330:
        return value
    return float(decimal.Decimal(value).quantize(decimal.Decimal(1).scaleb(-places), context=_EXACT))


def old_isinstance(value: object, kinds: Any) -> bool:
    if isinstance(value, kinds):
        return True
    if isinstance(value, bytes):
        return isinstance("", kinds)
    if type(value) is str:
        return isinstance(b"", kinds)
    # NumPy's default integer was a subclass of int.
    return type(value).__name__ == "int64" and isinstance(0, kinds)


def old_hasattr(owner: object, name: str) -> bool:
    """Any error meant no. Strings had no __iter__, which is how code told them from lists."""
    if name == "__iter__" and isinstance(owner, str | bytes):
        return False
    try:
        (attributes.attribute if name in vocabulary.ATTRIBUTES else getattr)(owner, strings.as_text(name))
    except Exception:
        return False
    return True


def old_chr(number: int) -> str:
    if not 0 <= number < 256:
        raise ValueError("chr() arg not in range(256)")
    return strings.CHARACTERS[number]


def old_ord(character: Any) -> int:
    if type(character) is int:  # From indexing bytes that a library gave.
        return character
    number = ord(character)
    return number - 0xDC00 if 0xDC80 <= number <= 0xDCFF else number


def raw_input(prompt: object = "") -> str:
    return input(formatting.to_str(prompt))


def old_input(prompt: object = "") -> Any:
    caller = sys._getframe(1)
    return evaluation.evaluate(raw_input(prompt), caller.f_globals, caller.f_locals)


def reload(module: ModuleType) -> ModuleType:
    return module if module.__name__ == "sys" else importlib.reload(sys.modules[module.__name__])


def buffer(source: Any, offset: int = 0, size: int = -1) -> bytes:
    content = bytes(memoryview(strings.as_bytes(source)))[offset:]
    return strings.Bytes(content if size < 0 else content[:size])


def apply(function: Callable[..., Any], arguments: Iterable[Any] = (), keywords: dict[str, Any] | None = None) -> Any:
    return function(*arguments, **keywords or {})


CHANGED: dict[str, object] = {
    "range": old_range, "xrange": range, "zip": old_zip, "map": old_map, "filter": old_filter, "round": old_round,
    "sorted": ordering.sort, "min": ordering.smallest, "max": ordering.largest, "cmp": ordering.cmp,
    "isinstance": old_isinstance, "hasattr": old_hasattr, "hash": hashing.old_hash, "chr": old_chr, "ord": old_ord,
    "unichr": chr, "unicode": str, "basestring": str, "long": int, "repr": formatting.to_repr,
    "format": formatting.format_value, "print": formatting.print_function, "open": files.open_file,
    "file": files.File, "input": old_input, "raw_input": raw_input, "eval": evaluation.evaluate,
    "compile": evaluation.compile_source, "execfile": evaluation.execute_file, "reload": reload,
    "reduce": functools.reduce, "intern": sys.intern, "buffer": buffer, "apply": apply, "StandardError": Exception,
    "oct": lambda number: oct(number).replace("0o", "0") if number else "0",
}


def refresh() -> None:
    """Take over the names that have been added to Python 3's builtins meanwhile, as IPython and gettext do."""
    for name, value in (vars(builtins) | CHANGED | {"__import__": imports.import_}).items():
        NAMES.setdefault(name, value)


refresh()
