"""pickle and cPickle: a file in any mode will do, and Python 2's strings load as text or as an array's data."""

from __future__ import annotations

import codecs
import io
import pickle
from typing import Any, ClassVar

from graphrt.legacy.python2.runtime import strings
from graphrt.legacy.python2.runtime.files import binary_stream

HIGHEST_PROTOCOL = 2
_CODEC = "python_2_str"


def _decode(data: Any, errors: str = "strict") -> tuple[str, int]:
    content = bytes(data)
    is_text = content.isascii() or strings.is_text(content)
    return strings.as_text(content) if is_text else strings.Latin1(content.decode("latin-1")), len(content)


codecs.register(lambda name: codecs.CodecInfo(codecs.utf_8_encode, _decode, name=name) if name == _CODEC else None)


class Pickler(pickle.Pickler):
    def __init__(self, file: Any, protocol: int | None = None) -> None:
        # The highest that Python 2 can read back.
        super().__init__(binary_stream(file), HIGHEST_PROTOCOL if protocol is None or protocol < 0 else protocol)


class Unpickler(pickle.Unpickler):
    def __init__(self, file: Any, **keywords: Any) -> None:
        super().__init__(binary_stream(file), **{"encoding": _CODEC, **keywords})


class _CarefulUnpickler(pickle._Unpickler):
    """Ten times slower, but it sees which strings are the data of an array, a scalar or a date."""

    stack: list[Any]
    dispatch: ClassVar[dict[int, Any]] = dict(pickle._Unpickler.dispatch)

    def load_build(self) -> None:
        target, state = self.stack[-2:]
        if hasattr(target, "__array_interface__") and type(state) is tuple:
            self.stack[-1] = (*state[:4], *map(strings.as_bytes, state[4:6]), *state[6:])
        super().load_build()  # type: ignore[misc]

    def load_reduce(self) -> None:
        function, arguments = self.stack[-2:]
        if getattr(function, "__name__", "") in ("scalar", "date", "datetime", "time"):
            self.stack[-1] = strings.binary(arguments)
        super().load_reduce()  # type: ignore[misc]

    dispatch.update({pickle.BUILD[0]: load_build, pickle.REDUCE[0]: load_reduce})


def dump(obj: object, file: Any, protocol: int | None = None) -> None:
    Pickler(file, protocol).dump(obj)


def dumps(obj: object, protocol: int | None = None) -> bytes:
    dump(obj, buffer := io.BytesIO(), protocol)
    return strings.Bytes(buffer.getvalue())


def load(file: Any, **keywords: Any) -> Any:
    stream = binary_stream(file)
    start = stream.tell() if getattr(stream, "seekable", bool)() else None
    try:
        return Unpickler(stream, **keywords).load()
    except (ValueError, TypeError):
        # The data of a small array or a date happened to look like text.
        if start is None or keywords:
            raise
    stream.seek(start)
    return _CarefulUnpickler(stream, encoding=_CODEC).load()


def loads(data: str | bytes, **keywords: Any) -> Any:
    return load(io.BytesIO(strings.as_bytes(data)), **keywords)
