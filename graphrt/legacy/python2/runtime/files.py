"""Python 2's file, which held bytes in every mode and took and gave `str`."""

from __future__ import annotations

import builtins
import codecs
import io
from collections.abc import Iterable
from typing import Any

from graphrt.legacy.python2.runtime import strings
from graphrt.legacy.python2.runtime.namespace import called_by_python_2
from graphrt.legacy.python2.runtime.strings import as_bytes, as_text


class File:
    """Lines are text. A library that is handed the file reads what Python 3 would give, unless the data is binary."""

    softspace = False
    encoding = None

    def __init__(self, name: Any, mode: str = "r", buffering: int = -1) -> None:
        mode = as_text(mode)
        # Python 2 ignored what it did not know, as in "rw".
        first = next((letter for letter in mode if letter in "rwa"), "r" if "U" in mode else mode)
        flags = first + "+" * ("+" in mode) + "b"
        self._adopt(builtins.open(as_text(name), flags, buffering if buffering > 1 else -1), mode)  # noqa: SIM115
        self._flushes = buffering in (0, 1)

    def _adopt(self, stream: Any, mode: str) -> None:
        if "U" in mode:
            with stream:
                self.name = stream.name
                stream = io.BytesIO(stream.read().replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
        self.binary_stream = stream
        self.mode = mode
        self._flushes = False
        self._decoder: Any = None

    @classmethod
    def over(cls, stream: Any, mode: str = "rb") -> Any:
        file = cls.__new__(cls)
        file._adopt(stream, mode)
        return file

    def __getattr__(self, name: str) -> Any:
        if name == "binary_stream":
            raise AttributeError(name)
        return getattr(self.binary_stream, name)

    def __repr__(self) -> str:
        return f"<{'closed' if self.closed else 'open'} file {getattr(self, 'name', '')!r}, mode {self.mode!r}>"

    def __enter__(self) -> File:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> File:
        return self

    def __next__(self) -> str:
        return next(self.binary_stream).decode("utf-8", "surrogateescape")

    next = __next__
    xreadlines = __iter__

    def read(self, size: int | None = -1) -> str | bytes:
        content = self.binary_stream.read(size)
        if called_by_python_2():
            return strings.Bytes(content) if "b" in self.mode else strings.text_or_bytes(content)
        return self._for_library(content)

    def readline(self, size: int = -1) -> str | bytes:
        content = self.binary_stream.readline(size)
        return as_text(content) if called_by_python_2() else self._for_library(content)

    def readlines(self, hint: int = -1) -> list[str]:
        return list(map(as_text, self.binary_stream.readlines(hint)))

    def write(self, content: Any) -> int:
        count = self.binary_stream.write(as_bytes(content))
        self.softspace = False
        if self._flushes:
            self.binary_stream.flush()
        return count

    def writelines(self, lines: Iterable[str | bytes]) -> None:
        for line in lines:
            self.write(line)

    def _for_library(self, content: bytes) -> str | bytes:
        if self._decoder is None:
            head = content[:4096] + getattr(self.binary_stream, "peek", bytes)(0)[:4096]
            is_text = "b" not in self.mode and strings.is_text(head)
            self._decoder = is_text and codecs.getincrementaldecoder("utf-8")("surrogateescape")
        return self._decoder.decode(content, final=not content) if self._decoder else content


def open_file(name: Any, mode: str = "r", buffering: int = -1, **keywords: Any) -> Any:
    """With keywords, the caller has found that it runs on Python 3."""
    return builtins.open(name, mode, buffering, **keywords) if keywords else File(name, mode, buffering)


class StringIO(File):
    def __init__(self, buf: Any = "") -> None:
        self._adopt(io.BytesIO(as_bytes(buf)), "r+")

    def getvalue(self) -> str | bytes:
        return strings.text_or_bytes(self.binary_stream.getvalue())

    def write(self, content: Any) -> int:
        return super().write(content if isinstance(content, str | bytes | bytearray | memoryview) else str(content))

    def truncate(self, size: int | None = None) -> None:
        self.binary_stream.seek(min(self.binary_stream.truncate(size), self.binary_stream.tell()))

    def reset(self) -> None:
        self.seek(0)

    @property
    def len(self) -> int:
        return len(self.binary_stream.getbuffer())

    def _for_library(self, content: bytes) -> str | bytes:
        if self._decoder is None and not strings.is_text(self.binary_stream.getvalue()[:4096]):
            self._decoder = False
        return super()._for_library(content)


def binary_stream(file: Any) -> Any:
    """The bytes under a file of either Python."""
    return file.binary_stream if isinstance(file, File) else getattr(file, "buffer", file)
