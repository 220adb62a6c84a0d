"""Python 2 had one type for text and binary data. Here either may turn up, and each is taken where the other is due.

Text is `str`; a byte that is not UTF-8 is kept as a lone surrogate, so nothing is lost. Binary data is `Bytes`.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterator
from typing import Any, SupportsIndex

from graphrt.legacy.python2.runtime.namespace import called_by_python_2
from graphrt.legacy.python2.vocabulary import STRING_METHODS

_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")
_BYTE_CODECS = {"hex", "base64", "zlib", "bz2", "uu", "quopri"}
CHARACTERS = [bytes([byte]).decode("utf-8", "surrogateescape") for byte in range(256)]


class Latin1(str):
    """Binary data out of a pickle, a letter for each byte, which is the form that NumPy rebuilds arrays from."""


def as_text(value: Any) -> Any:
    return bytes.decode(value, "utf-8", "surrogateescape") if isinstance(value, bytes) else value


def as_bytes(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode("latin-1") if type(value) is Latin1 else value.encode("utf-8", "surrogateescape")
    return value


def is_text(content: bytes) -> bool:
    return not _CONTROL.search(content)


def text_or_bytes(content: bytes) -> str | Bytes:
    return as_text(content) if is_text(content) else Bytes(content)


def string(value: Any) -> Any:
    return Bytes(value) if type(value).__name__ in ("bytes", "bytes_") else value


class Bytes(bytes):
    """Bytes to a library, and Python 2's str to Python 2 code."""

    __slots__ = ()

    def __str__(self) -> str:
        return as_text(self)

    def __repr__(self) -> str:
        return bytes.__repr__(self)[1:]

    def __format__(self, spec: str) -> str:
        return format(as_text(self), spec)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[type, tuple[str | bytes]]:
        # As a plain type, so that the pickle loads without graphrt.
        return (
            (str, (as_text(self),))
            if self.isascii() and is_text(self)
            else (bytes, (bytes.__getitem__(self, slice(None)),))
        )

    def __hash__(self) -> int:
        return hash(as_text(self))

    def __contains__(self, part: Any) -> bool:
        return bytes.__contains__(self, as_bytes(part))

    def __getitem__(self, index: Any) -> Any:
        item = bytes.__getitem__(self, index)
        if not called_by_python_2():
            return item
        return Bytes(item) if isinstance(index, slice) else CHARACTERS[item]

    def __iter__(self) -> Iterator[Any]:
        numbers = bytes.__iter__(self)
        return map(CHARACTERS.__getitem__, numbers) if called_by_python_2() else numbers

    def __add__(self, other: Any) -> Any:
        return _joined(self, other) if isinstance(other, str | bytes) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return _joined(other, self) if isinstance(other, str | bytes) else NotImplemented

    def __mul__(self, count: SupportsIndex) -> Bytes:
        return Bytes(bytes.__mul__(self, count))

    __rmul__ = __mul__


def _joined(first: str | bytes, second: str | bytes) -> str | Bytes:
    content = b"".join([as_bytes(first), as_bytes(second)])
    return text_or_bytes(content) if isinstance(first, str) or isinstance(second, str) else Bytes(content)


def _taking_text(name: str) -> Callable[..., Any]:
    real = getattr(bytes, name)

    def method(self: bytes, *arguments: Any, **keywords: Any) -> Any:
        result = real(self, *map(binary, arguments), **keywords)
        if not isinstance(result, bytes | list | tuple) or not called_by_python_2():
            return result
        # What is split or stripped is nearly always text.
        return text_or_bytes(result) if isinstance(result, bytes) else type(result)(map(text_or_bytes, result))

    return method


def _comparison(name: str) -> Callable[[bytes, object], bool]:
    real = getattr(bytes, name)
    return lambda self, other: real(self, as_bytes(other))


for _name in (*STRING_METHODS, "lower", "upper", "title", "capitalize", "ljust", "rjust", "center", "zfill"):
    setattr(Bytes, _name, _taking_text(_name))
for _name in ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"):
    setattr(Bytes, _name, _comparison(_name))


def binary(value: Any) -> Any:
    """For a function that takes bytes, or a list of them."""
    return type(value)(map(as_bytes, value)) if type(value) in (list, tuple) else as_bytes(value)


def textual(value: Any) -> Any:
    return type(value)(map(as_text, value)) if type(value) in (list, tuple) else as_text(value)


def compared(value: Any) -> Any:
    """`value`, ready to be compared with text."""
    if type(value) is str:
        return value
    if type(value).__name__ == "ndarray" and value.dtype.kind == "S":
        import numpy

        return numpy.char.decode(value, "utf-8", "surrogateescape")
    return as_text(value)


def encode(text: str | bytes, encoding: str = "ascii", errors: str = "strict") -> str | bytes:
    codec = _codec_name(encoding)
    if codec in _BYTE_CODECS:
        return text_or_bytes(codecs.encode(as_bytes(text), codec))
    if codec == "string-escape":
        return as_text(codecs.escape_encode(as_bytes(text))[0])
    result = codecs.encode(
        as_text(text), codec, "surrogateescape" if errors == "strict" and codec == "utf-8" else errors
    )
    return as_text(result) if isinstance(result, str) or result.isascii() and is_text(result) else Bytes(result)


def decode(text: str | bytes, encoding: str = "ascii", errors: str = "strict") -> str | bytes:
    codec = _codec_name(encoding)
    if codec == "string-escape":
        return text_or_bytes(codecs.escape_decode(as_bytes(text))[0])
    result = codecs.decode(as_text(text) if codec == "rot-13" else as_bytes(text), codec, errors)
    return result if isinstance(result, str) else Bytes(result)


def _codec_name(encoding: str) -> str:
    name = as_text(encoding).lower().replace("_", "-")
    return name if name == "string-escape" else codecs.lookup(name).name


def join(separator: str | bytes, parts: Any) -> str | bytes:
    parts = parts if type(parts) is list else list(parts)
    if isinstance(separator, str):
        try:
            return separator.join(parts)
        except TypeError:
            return text_or_bytes(bytes.join(as_bytes(separator), map(as_bytes, parts)))
    return Bytes(bytes.join(separator, map(as_bytes, parts)))


def translate(text: str | bytes, table: Any, deletechars: str | bytes = "") -> str | bytes:
    if not isinstance(table, str | bytes | None):
        return as_text(text).translate(table)  # The method of `unicode`.
    return text_or_bytes(bytes.translate(as_bytes(text), as_bytes(table), as_bytes(deletechars)))
