"""Functions of the standard library as Python 2 had them. Each class holds those of one module; see modules.py."""

from __future__ import annotations

import base64
import binascii
import codecs
import collections
import configparser
import functools
import hashlib
import io
import json
import math
import numbers
import os
import struct
import subprocess
import tempfile
import types
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from typing import Any

from graphrt.legacy.python2.runtime import attributes, files, strings
from graphrt.legacy.python2.runtime.strings import as_bytes, as_text

_Function = Callable[..., Any]


def _on_bytes(function: _Function, result: _Function = strings.text_or_bytes) -> Any:
    return staticmethod(lambda data, *rest, **keywords: result(function(as_bytes(data), *rest, **keywords)))


def _on_text(function: _Function) -> Any:
    return staticmethod(lambda *arguments, **keywords: function(*map(as_text, arguments), **keywords))


def _method(name: str) -> Any:
    return staticmethod(lambda text, *arguments: attributes.attribute(text, name)(*arguments))


def _signed(checksum: int) -> int:
    return (checksum ^ 2**31) - 2**31


class base64_:
    b64encode, urlsafe_b64encode, encodestring = map(
        _on_bytes, (base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes)
    )
    b64decode, urlsafe_b64decode, decodestring = (
        _on_bytes(decode, strings.Bytes) for decode in (base64.b64decode, base64.urlsafe_b64decode, base64.decodebytes)
    )


class binascii_:
    hexlify = b2a_hex = _on_bytes(binascii.hexlify)
    unhexlify = a2b_hex = _on_bytes(binascii.unhexlify, strings.Bytes)
    crc32 = _on_bytes(binascii.crc32, _signed)


class zlib_:
    compress, decompress = _on_bytes(zlib.compress, strings.Bytes), _on_bytes(zlib.decompress, strings.Bytes)
    crc32, adler32 = _on_bytes(zlib.crc32, _signed), _on_bytes(zlib.adler32, _signed)


class codecs_:
    @staticmethod
    def getreader(encoding: str) -> _Function:
        return lambda stream, *rest, **keywords: codecs.getreader(encoding)(
            files.binary_stream(stream), *rest, **keywords
        )

    @staticmethod
    def getwriter(encoding: str) -> _Function:
        return lambda stream, *rest, **keywords: codecs.getwriter(encoding)(
            files.binary_stream(stream), *rest, **keywords
        )

    @staticmethod
    def open(
        filename: str, mode: str = "rb", encoding: str | None = None, errors: str = "strict", buffering: int = -1
    ) -> Any:
        file = files.File(filename, mode.replace("U", "") or "r" if encoding else mode, buffering)
        if encoding is None:
            return file
        codec = codecs.lookup(encoding)
        stream = codecs.StreamReaderWriter(file.binary_stream, codec.streamreader, codec.streamwriter, errors)
        stream.encoding = encoding  # type: ignore[misc]
        return stream


class _ConfigParser(configparser.ConfigParser):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **{"strict": False, "inline_comment_prefixes": (";",), **keywords})

    def set(self, section: str, option: str, value: object = None) -> None:
        super().set(section, option, value if value is None else str(value))


class configparser_:
    ConfigParser = SafeConfigParser = _ConfigParser


class _Hash:
    def __init__(self, name: str, data: str | bytes = b"") -> None:
        self._real = hashlib.new(name, as_bytes(data))

    def update(self, data: str | bytes) -> None:
        self._real.update(as_bytes(data))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class hashlib_:
    md5, sha1, sha224, sha256, sha384, sha512 = (
        staticmethod(functools.partial(_Hash, name)) for name in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
    )


class itertools_:
    @staticmethod
    def imap(function: _Function | None, *iterables: Iterable[Any]) -> Iterator[Any]:
        return zip(*iterables, strict=False) if function is None else map(function, *iterables)


class json_:
    @staticmethod
    def dumps(obj: object, *, encoding: str = "utf-8", **keywords: Any) -> str:
        if keywords.get("indent") is not None:
            keywords.setdefault("separators", (", ", ": "))
        return json.dumps(_plain(obj), **keywords)

    @staticmethod
    def dump(obj: object, fp: Any, **keywords: Any) -> None:
        attributes.attribute(fp, "write")(json_.dumps(obj, **keywords))


def _plain(value: Any) -> Any:
    """Bytes were strings, and NumPy's default integer was an int."""
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return int(value) if type(value).__name__ == "int64" else as_text(value)


def _to_float(function: _Function) -> Any:
    return staticmethod(
        lambda number: math.copysign(function(float(number)), number) if math.isfinite(number) else float(number)
    )


class math_:
    ceil, floor = _to_float(math.ceil), _to_float(math.floor)


class operator_:
    isNumberType = staticmethod(lambda value: isinstance(value, numbers.Number))
    isMappingType = staticmethod(lambda value: isinstance(value, Mapping))
    isSequenceType = staticmethod(lambda value: hasattr(value, "__getitem__") and not isinstance(value, dict))


class os_:
    fdopen = files.File
    tmpfile = staticmethod(lambda: files.File.over(tempfile.TemporaryFile()))  # noqa: SIM115
    write = staticmethod(lambda descriptor, data: os.write(descriptor, as_bytes(data)))


class os_path_:
    join = _on_text(os.path.join)

    @staticmethod
    def walk(top: str, func: _Function, arg: object) -> None:
        for folder, folders, others in os.walk(top):
            names = folders + others
            func(arg, folder, names)
            folders[:] = [name for name in folders if name in names]


class string_:
    translate, split, strip, lstrip, rstrip, lower, upper, replace, find, rfind, count = map(
        _method, "translate split strip lstrip rstrip lower upper replace find rfind count".split()
    )
    ljust, rjust, center, capitalize, index = map(_method, ("ljust", "rjust", "center", "capitalize", "index"))
    zfill = staticmethod(lambda value, width: str(value).zfill(width))
    join = joinfields = staticmethod(lambda words, sep=" ": strings.join(sep, words))
    maketrans = staticmethod(lambda old, new: strings.Bytes(bytes.maketrans(as_bytes(old), as_bytes(new))))


class struct_:
    pack = staticmethod(lambda layout, *values: strings.Bytes(struct.pack(layout, *map(as_bytes, values))))
    unpack = staticmethod(lambda layout, data: attributes.result(struct.unpack(layout, as_bytes(data))))
    unpack_from = staticmethod(
        lambda layout, buffer, offset=0: attributes.result(struct.unpack_from(layout, as_bytes(buffer), offset))
    )


class _Popen(subprocess.Popen):  # type: ignore[type-arg]
    """Its pipes take and give strings."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **{"bufsize": 0, **keywords} if len(arguments) < 2 else keywords)
        for name in ("stdin", "stdout", "stderr"):
            if isinstance(pipe := getattr(self, name), io.IOBase) and not isinstance(pipe, io.TextIOBase):
                setattr(self, name, files.File.over(pipe))

    def communicate(self, input: Any = None, timeout: float | None = None) -> Any:
        return super().communicate(input if self.text_mode else as_bytes(input), timeout)  # type: ignore[attr-defined]


class subprocess_:
    Popen = _Popen


_Version = collections.namedtuple("_Version", "major minor micro releaselevel serial")


class sys_:
    version_info = _Version(2, 7, 18, "final", 0)
    version = "2.7.18 (translated by graphrt)"
    hexversion = 0x020712F0

    @staticmethod
    def setdefaultencoding(encoding: str) -> None:
        """Text and bytes always mix as UTF-8 here, which is what scripts ask for."""
        if codecs.lookup(encoding).name not in ("utf-8", "ascii"):
            raise ValueError(f"graphrt mixes text and bytes as UTF-8, not {encoding}. Decode the data explicitly.")

    @staticmethod
    def exc_clear() -> None:
        """Python 3 forgets the error by itself, when its handler ends."""


class _MethodTypeMeta(type):
    def __call__(cls, function: _Function, instance: object, owner: type | None = None) -> Any:
        return function if instance is None else types.MethodType(function, instance)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, types.MethodType)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is types.MethodType

    def __hash__(cls) -> int:
        return hash(types.MethodType)


class types_:
    StringTypes = (str,)
    MethodType = _MethodTypeMeta("instancemethod", (), {})


class DictMixin(MutableMapping[Any, Any]):
    """A subclass defines keys() and item access."""

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    def __setitem__(self, key: object, value: object) -> None:
        raise TypeError(f"{type(self).__name__} has no __setitem__")

    def __delitem__(self, key: object) -> None:
        raise TypeError(f"{type(self).__name__} has no __delitem__")
