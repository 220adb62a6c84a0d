"""How Python 2 turned values into text. Above all, a float had 12 digits, which shows in logs and in file names."""

from __future__ import annotations

import builtins
import contextlib
import string
import sys
from typing import Any

from graphrt.legacy.python2.runtime import strings
from graphrt.legacy.python2.runtime.strings import as_bytes, as_text

_SIMPLE = {str, int, float}


class _Float(float):
    def __str__(self) -> str:
        return format(float(self), ".12")

    def __format__(self, spec: str) -> str:
        return float.__format__(self, _with_12_digits(spec))

    def __index__(self) -> int:  # For %x.
        return int(self)


def to_str(value: object = "") -> str:
    if type(value) is str or type(value) is int:
        return str(value)
    if type(value) is float:
        return format(value, ".12")
    if type(value) is complex:
        return f"({value:.12g})" if value.real else f"{value.imag:.12g}j"
    return as_text(bytes(value)) if isinstance(value, bytes | bytearray) else str(value)


def to_unicode(value: Any = "", encoding: str | None = None, errors: str | None = None) -> str | bytes:
    if encoding or errors:
        return strings.decode(value, encoding or "ascii", errors or "strict")
    return as_text(value.__unicode__()) if hasattr(type(value), "__unicode__") else to_str(value)


def to_bytes(value: object = "") -> bytes:
    is_binary = isinstance(value, bytes | bytearray | memoryview)
    return strings.Bytes(value if is_binary else as_bytes(to_str(value)))  # type: ignore[arg-type]


def to_repr(value: object) -> str:
    return repr(strings.string(value))


def modulo(left: Any, right: Any) -> Any:
    if not isinstance(left, str | bytes):
        return left % right
    if isinstance(right, tuple):
        right = tuple(map(_argument, right))
    elif type(right) is dict:
        right = {key: _argument(value) for key, value in right.items()}
    else:
        right = _argument(right)
    return as_text(left) % right if isinstance(left, str) else strings.Bytes(as_bytes(as_text(left) % right))


def _argument(value: object) -> object:
    return _Float(value) if type(value) is float else as_text(value)


def format_value(value: object, spec: str = "") -> str:
    value, spec = as_text(value), as_text(spec)
    if isinstance(value, float) or type(value).__name__ in ("float16", "float32"):
        return format(float(value), _with_12_digits(spec))  # type: ignore[arg-type]
    try:
        return format(value, spec)
    except TypeError as error:
        if "unsupported format string" not in str(error):
            raise
    return format(str(value), spec)


def _with_12_digits(spec: str) -> str:
    return spec if "." in spec or spec[-1:].isalpha() or spec.endswith("%") else f"{spec}.12"


class _Formatter(string.Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        return format_value(value, format_spec)

    def convert_field(self, value: object, conversion: str | None) -> object:
        return to_str(value) if conversion == "s" else super().convert_field(strings.string(value), conversion)


def format_text(template: str | bytes, /, *arguments: object, **keywords: object) -> str:
    if type(template) is str and not keywords and _SIMPLE.issuperset(map(type, arguments)):
        return template.format(*map(_argument, arguments))
    return _Formatter().vformat(as_text(template), arguments, keywords)


def write(file: Any, text: str | bytes) -> Any:
    """Write to a file that may take only text, or only bytes."""
    try:
        return file.write(text)
    except TypeError:
        if not isinstance(text, str | bytes):
            raise
    return file.write(as_bytes(text) if isinstance(text, str) else as_text(text))


def print_statement(file: Any, *values: object, end: bool = True) -> Any:
    file = sys.stdout if file is None else file
    for value in values:
        text = to_str(value)
        if _swap_softspace(file, False):
            write(file, " ")
        write(file, text)
        _swap_softspace(file, not (isinstance(value, str | bytes) and text[-1:].isspace() and text[-1] != " "))
    if end:
        write(file, "\n")
        _swap_softspace(file, False)
    return None if end else file


def print_function(
    *values: object, sep: str | None = None, end: str | None = None, file: Any = None, flush: bool = False
) -> None:
    file = sys.stdout if file is None else file
    write(file, (" " if sep is None else as_text(sep)).join(map(to_str, values)))
    write(file, "\n" if end is None else as_text(end))
    if flush:
        file.flush()


def end_the_line() -> None:
    """Python 2 ended, at exit, a line that `print x,` had left open."""
    if getattr(sys.stdout, "softspace", False) and not sys.stdout.closed:
        builtins.print()


def _swap_softspace(file: Any, value: bool) -> bool:
    """The file's note that the next item needs a space before it."""
    before = getattr(file, "softspace", False)
    with contextlib.suppress(AttributeError, TypeError):
        file.softspace = value
    return before
