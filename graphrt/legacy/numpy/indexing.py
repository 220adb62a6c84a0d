"""A list as a multi-index: a[[rows, columns]] meant a[rows, columns]. Today it quietly picks whole rows.

The cure multiplies the cost of reading one element, so reading changes only once old code that may need it is loaded.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from graphrt._patching.builtin_types import extend
from graphrt._patching.callers import IS_OLD, called_by_old_code
from graphrt.legacy.numpy import ragged, relay

_LIST_INDEX = re.compile(rb"""[\w)\]]\[ *(?:\[\s*[^\d'"\s\]-]|list\()|\bslice\(|\.s_\[|\bmeshgrid\(""")
_LIST_VARIABLE = re.compile(rb"\b(\w+) *= *(?:\[|list\()")
_INDEX_VARIABLE = re.compile(rb"[\w)\]]\[ *(?:\w+\.)*(\w+) *\]")
_MAX_DIMENSIONS = 32

_patched = False


def install() -> None:
    _patch_writing()
    # A notebook's cells and pytest's rewritten modules never pass through the loader below.
    if not hasattr(sys.modules["__main__"], "__file__") or "IPython" in sys.modules or "pytest" in sys.modules:
        _patch_reading()
        return
    for module in list(sys.modules.values()):
        _consider(getattr(module, "__dict__", {}).get("__file__"))
    get_code = SourceFileLoader.get_code

    def get_code_and_consider(self: SourceFileLoader, fullname: str) -> Any:
        _consider(self.path)
        return get_code(self, fullname)

    SourceFileLoader.get_code = get_code_and_consider  # type: ignore[assignment, method-assign]


def may_index_with_list(source: bytes) -> bool:
    return bool(_LIST_INDEX.search(source) or {*_LIST_VARIABLE.findall(source)} & {*_INDEX_VARIABLE.findall(source)})


def _consider(file: object) -> None:
    if _patched or not isinstance(file, str) or not file.endswith(".py") or not IS_OLD[file]:
        return
    if re.search(r"-packages[/\\](gym|tf_slim|tensorflow_estimator|six)\b", file):
        return  # Old enough for the other rules, but kept up since this one went.
    try:
        with open(file, "rb") as source:
            if may_index_with_list(source.read()):
                _patch_reading()
    except OSError:
        pass


def _is_multi_index(index: list[Any]) -> bool:
    return len(index) <= _MAX_DIMENSIONS and any(
        isinstance(item, NoneType | EllipsisType | slice | np.ndarray | Sequence) and not isinstance(item, str)
        for item in index
    )


def _patch_reading() -> None:
    global _patched
    _patched = True
    get = np.ndarray.__getitem__

    def __getitem__(self: Any, index: Any) -> Any:
        if type(index) is list and called_by_old_code() and _is_multi_index(index):
            index = tuple(index)
        return get(self, index)

    extend(np.ndarray, {"__getitem__": __getitem__})


def _patch_writing() -> None:
    put = np.ndarray.__setitem__

    def __setitem__(self: Any, index: Any, value: Any) -> None:
        if type(index) is list and called_by_old_code() and _is_multi_index(index):
            index = tuple(index)
        try:
            return put(self, index, value)
        except (ValueError, OverflowError) as error:
            if isinstance(value, np.ndarray) or not called_by_old_code():
                raise
            value = ragged.converted(value, self.dtype, error)
        put(self, index, value)

    extend(np.ndarray, {"__setitem__": __setitem__})
    relay.warnings_from(__name__, __file__)
