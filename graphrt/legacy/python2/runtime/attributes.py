"""Attributes and methods of Python 2's built-in types, and the calls at which text and bytes meet."""

from __future__ import annotations

import functools
import io
import re
from collections.abc import Callable, ItemsView, KeysView, ValuesView
from types import SimpleNamespace
from typing import Any

from graphrt.legacy.python2 import vocabulary
from graphrt.legacy.python2.runtime import files, formatting, ordering, patterns, strings

_Method = Callable[..., Any]
_STRING_METHODS: dict[str, _Method] = {
    "encode": strings.encode, "decode": strings.decode, "join": strings.join, "translate": strings.translate,
    "format": formatting.format_text,
}
_RENAMED = {
    "next": "__next__", "func_name": "__name__", "func_code": "__code__", "func_globals": "__globals__",
    "func_defaults": "__defaults__", "func_closure": "__closure__", "func_dict": "__dict__", "func_doc": "__doc__",
    "im_self": "__self__", "xreadlines": "__iter__", "viewkeys": "keys", "viewvalues": "values", "viewitems": "items",
    "has_key": "__contains__",
}
_REBUILT: dict[str, Callable[[Any], object]] = {
    "iterkeys": lambda owner: _iterating(owner.keys),
    "itervalues": lambda owner: _iterating(owner.values),
    "iteritems": lambda owner: _iterating(owner.items),
    "im_func": lambda owner: getattr(owner, "__func__", owner),
    "im_class": lambda owner: type(owner.__self__),
    "message": lambda owner: (
        (owner.args[0] if len(owner.args) == 1 else "") if isinstance(owner, BaseException) else owner.message
    ),
}


def attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, str | bytes):
        if name in _STRING_METHODS and getattr(type(owner), name, None) in (None, *_real_methods(name)):
            return functools.partial(_STRING_METHODS[name], owner)
        if name in vocabulary.STRING_METHODS:
            return _with_text(getattr(owner, name)) if isinstance(owner, str) else getattr(strings.string(owner), name)
    try:
        found = getattr(owner, name)
    except AttributeError as error:
        try:
            if name in _RENAMED or name in _REBUILT:
                return getattr(owner, _RENAMED[name]) if name in _RENAMED else _REBUILT[name](owner)
            if owner is str and name in _STRING_METHODS:
                return _STRING_METHODS[name]
        except AttributeError:
            pass
        raise error from None
    if name == "sort" and isinstance(owner, list) and type(owner).sort is list.sort:
        return functools.partial(ordering.sort_in_place, owner)
    if name == "write" and (isinstance(owner, io.IOBase) or type(owner).__module__ == "tempfile"):
        return functools.partial(_write, owner)
    return patterns.method(owner, name) if type(owner) is re.Pattern and isinstance(owner.pattern, str) else found


def receiver(owner: Any) -> Any:
    """`owner`, ready for one of the string methods with arguments that are text."""
    if type(owner) is str:
        return owner
    return SimpleNamespace(split=attribute(owner, "split")) if type(owner) is re.Pattern else strings.string(owner)


def _real_methods(name: str) -> tuple[object, object]:
    return getattr(str, name, None), getattr(bytes, name, None)


def _iterating(method: _Method) -> _Method:
    return lambda *owner: iter(method(*owner))


def _with_text(method: _Method) -> _Method:
    return lambda *arguments, **keywords: method(*map(strings.textual, arguments), **keywords)


def _write(file: Any, content: str | bytes) -> Any:
    if getattr(file, "softspace", False):
        file.softspace = False
    return formatting.write(file, content)


def listed(view: Any) -> Any:
    is_view = isinstance(view, KeysView | ValuesView | ItemsView)
    return list(view) if is_view else view


def result(value: Any) -> Any:
    """What a library gave, with its bytes made Python 2's."""
    kind = type(value)
    if kind is bytes:
        return strings.Bytes(value)
    if kind is list or kind is tuple:
        items = list(map(result, value))
        return value if all(new is old for new, old in zip(items, value, strict=True)) else kind(items)
    if kind is dict:
        for key, item in value.items():
            value[key] = result(item)
    elif kind.__name__ == "ndarray":
        if value.dtype.hasobject and value.size and type(value.flat[0]) is bytes and value.flags.writeable:
            for index, item in enumerate(value.flat):
                value.flat[index:index + 1] = _boxed(result(item))
    elif isinstance(value, io.BufferedIOBase):
        return files.File.over(value)
    return value


def _boxed(item: object) -> Any:
    """NumPy would turn a bare Bytes back into plain bytes."""
    import numpy

    box = numpy.empty(1, object)
    box[0] = item
    return box
