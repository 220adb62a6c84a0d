"""Functions and classes that cloudpickle (0.2 to 1.6) and dill (0.2 and 0.3) pickled by value on an old Python.

Such a pickle calls helpers of its library by name. Those that are gone come back, and code objects are translated.
"""

from __future__ import annotations

import builtins
import functools
import pickle
import sys
import weakref
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from graphrt._patching import hooks
from graphrt._patching.patches import patch
from graphrt.errors import ModelError
from graphrt.legacy.saved import old_code, translation

_WHY = "Pickles from older releases ask for it."
_PYTHON2_TYPES = {
    "TypeType": type, "ObjectType": object, "BooleanType": bool, "IntType": int, "LongType": int, "FloatType": float,
    "ComplexType": complex, "StringType": str, "UnicodeType": str, "TupleType": tuple, "ListType": list,
    "DictType": dict, "DictionaryType": dict, "SliceType": slice, "XRangeType": range, "UnboundMethodType": MethodType,
}
_FUNCTION_ATTRIBUTES = ("annotations", "defaults", "doc", "kwdefaults", "module", "name", "qualname")

# A pickle makes an inner function's code first, but it can only be translated as a part of the outer one.
_originals: weakref.WeakKeyDictionary[CodeType, old_code.OldCode] = weakref.WeakKeyDictionary()


def teach_cloudpickle(package: Any) -> None:
    module = package.cloudpickle
    patch(module, "_builtin_type", wrap=_with_old_code)
    for name, helper in _CLOUDPICKLE_HELPERS.items():
        if not hasattr(module, name):
            patch(module, name, helper, why=_WHY)
    for name in ("load", "loads"):
        patch(package, name, functools.partial(getattr(pickle, name), encoding="latin1"), old_only=True,
              why="Python 2 pickled bytecode and arrays as text.")


def teach_dill(package: Any) -> None:
    patch(package._dill, "_load_type", wrap=_with_old_code)
    patch(package._dill, "_create_code", wrap=lambda today: lambda *args: _make_code(today, *args), why=_WHY)
    hooks.alias("dill.dill", "dill._dill")


def _with_old_code(load_type: Callable[[str], object]) -> Callable[[str], object]:
    """Code objects from Python 2.7 and 3.5 to 3.7 are translated."""
    old_types = {"CodeType": functools.partial(_make_code, CodeType), **_PYTHON2_TYPES}
    return lambda name: old_types[name] if name in old_types else load_type(name)


def _make_code(today: Callable[..., CodeType], *arguments: Any) -> CodeType:
    code = old_code.from_arguments(arguments)
    if code is None:
        if today is CodeType and (len(arguments) == 16) != (sys.version_info < (3, 11)):
            raise ModelError(
                "This pickle holds a function from Python 3.8 or later, but not from this Python. Load it with the "
                "Python that saved it."
            )
        return today(*arguments)
    code = code._replace(constants=tuple(
        _originals[constant] if isinstance(constant, CodeType) else constant for constant in code.constants
    ))
    translated = translation.translate(code)
    _originals[translated] = code
    return translated


def _make_skel_func(code: CodeType, cells: Any, base_globals: object = None) -> FunctionType:
    """`cells` is their number, -1 for none, or before 0.3 their values."""
    namespace = base_globals if isinstance(base_globals, dict) else {}
    namespace["__builtins__"] = builtins
    closure = [CellType() for _ in range(cells)] if isinstance(cells, int) else map(CellType, cells or ())
    return FunctionType(code, namespace, None, None, tuple(closure))


def _fill_function(function: FunctionType, *parts: Any) -> FunctionType:
    if len(parts) == 1:
        state = parts[0]
    else:
        keys = ["globals", "defaults", "dict", *["module"] * (len(parts) == 5), "closure_values"]
        state = dict(zip(keys, parts, strict=False))
    function.__globals__.update(state["globals"])
    vars(function).update(state["dict"])
    for name in _FUNCTION_ATTRIBUTES:
        if state.get(name) is not None:
            setattr(function, f"__{name}__", state[name])
    empty = sys.modules["cloudpickle.cloudpickle"]._empty_cell_value
    for cell, value in zip(function.__closure__ or (), state.get("closure_values") or (), strict=False):
        if value is not empty:
            cell.cell_contents = value
    return function


def _rehydrate_skeleton_class(cls: Any, members: dict[str, Any]) -> type:
    for name, member in members.items():
        if name == "_abc_impl":
            for subclass in member:
                cls.register(subclass)
        elif not name.startswith("_abc_"):
            setattr(cls, name, member)
    return cls


def _restore_attr(target: object, attributes: dict[str, object]) -> object:
    for name, value in attributes.items():
        setattr(target, name, value)
    return target


_CLOUDPICKLE_HELPERS: dict[str, Callable[..., object]] = {
    "_make_skel_func": _make_skel_func,
    "_fill_function": _fill_function,
    "_rehydrate_skeleton_class": _rehydrate_skeleton_class,
    "_restore_attr": _restore_attr,
    "_genpartial": lambda function, args, named: functools.partial(function, *args or (), **named or {}),
    "_gen_ellipsis": lambda: ...,
    "_gen_not_implemented": lambda: NotImplemented,
}
