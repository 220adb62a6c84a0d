"""What NumPy and TensorFlow did differently on Python 2."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from graphrt._patching import hooks
from graphrt._patching.patches import patch
from graphrt.legacy.python2.runtime import division, strings
from graphrt.legacy.python2.runtime.namespace import NAMES

_Function = Callable[..., Any]


def restore() -> None:
    patch("numpy", "divide", wrap=_Divide, old_only=True)
    for name in ("frombuffer", "fromstring"):
        patch("numpy", name, wrap=_reading_text, old_only=True)
    hooks.after_import("numpy", division.add_numpy)
    hooks.after_import("numpy", _restore_string_arrays)
    patch("tensorflow.python.lib.io.file_io:FileIO", "_prepare_value", wrap=_any_content)
    patch("tensorflow.python.autograph.impl.conversion", "is_unsupported", wrap=_without_autograph)


def _restore_string_arrays(numpy: Any) -> None:
    numpy.sctypeDict.setdefault("string", numpy.str_)
    why = "An item of an array of bytes was a str."
    for name in ("__eq__", "__ne__"):
        patch(numpy.bytes_, name, wrap=_taking_text, why=why)
    for name in ("__add__", "__radd__", "__str__"):
        patch(numpy.bytes_, name, vars(strings.Bytes)[name], why=why)


def _reading_text(read: _Function) -> _Function:
    """Any string could be read as an array's data."""

    def from_either(data: object, *rest: Any, **keywords: Any) -> Any:
        has_separator = keywords.get("sep") or read.__name__ == "fromstring" and rest[2:] and rest[2]
        return read(data if has_separator else strings.as_bytes(data), *rest, **keywords)

    return from_either


def _taking_text(compare: _Function) -> _Function:
    return lambda self, other: compare(self, strings.as_bytes(other))


class _Divide:
    """np.divide floored for integers."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __call__(self, left: Any, right: Any, *rest: Any, **keywords: Any) -> Any:
        import numpy

        first = numpy.asarray(left) if isinstance(left, list | tuple) else left
        is_whole = (
            division.are_whole(first, right) or isinstance(first, int) and division.are_whole(numpy.int8(0), right)
        )
        floors = is_whole and numpy.dtype(keywords.get("dtype") or int).kind in "iu"
        return (numpy.floor_divide if floors else self._real)(left, right, *rest, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


def _any_content(prepare: _Function) -> _Function:
    """tf.gfile read images and graphs in any mode."""

    def tolerant(self: Any, value: bytes) -> str | bytes:
        return strings.Bytes(value) if self._binary_mode else strings.text_or_bytes(value)

    return tolerant


def _without_autograph(is_unsupported: _Function) -> _Function:
    """AutoGraph would read a Python 2 function's source again, as Python 3, and so change what / means."""

    def or_python_2(function: object) -> bool:
        target = function if hasattr(function, "__globals__") else getattr(type(function), "__call__", None)  # noqa: B004
        return getattr(target, "__globals__", {}).get("__builtins__") is NAMES or is_unsupported(function)

    return or_python_2
