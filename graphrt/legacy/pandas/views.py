"""A column, a row, a slice or `.values` was a view: a write to it changed the frame, and the other way round.

pandas 3 copies on write instead. It also lets true copies share memory until then, so it cannot simply be told to
stop. Here the blocks that old code got as views form a family. Before old code writes to one, the sharers outside
the family get their copy, and the write then happens in place.
"""

from __future__ import annotations

import contextlib
import contextvars
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas._libs.internals import BlockValuesRefs
from pandas.core import indexing

from graphrt._patching.patches import patch
from graphrt.legacy.pandas import dtypes
from graphrt.legacy.pandas.adapting import BOTH, MAJOR, Function, adapt, adapt_for_numpy

_INDEXERS = (indexing._LocIndexer, indexing._iLocIndexer, indexing._AtIndexer, indexing._iAtIndexer)
_IN_PLACE = "__iadd__ __isub__ __imul__ __itruediv__ __ifloordiv__ __imod__ __ipow__ __iand__ __ior__ __ixor__"

# For each block of a view, and of what it is a view of: an object that the family shares.
_families: weakref.WeakKeyDictionary[Any, object] = weakref.WeakKeyDictionary()
# For the block of a column: the frame, and the column's label.
_columns: weakref.WeakKeyDictionary[Any, tuple[weakref.ref[pd.DataFrame], Any]] = weakref.WeakKeyDictionary()
# Blocks whose memory old code holds as an array. No one sees a write to that.
_handed_out: weakref.WeakSet[Any] = weakref.WeakSet()
_making_view = contextvars.ContextVar("making_view", default=False)


def install() -> None:
    adapt(_INDEXERS[:2], "__setitem__", _replacing_columns)
    if MAJOR < 3:
        return
    adapt((*BOTH, *_INDEXERS[:2]), "__getitem__", viewing)
    adapt(pd.DataFrame, "__getattr__", viewing)
    adapt(pd.DataFrame, "iterrows", _rows)
    adapt((*BOTH, *_INDEXERS), "__setitem__", writing)
    adapt(BOTH, f"{_IN_PLACE} update", writing)
    adapt(BOTH, "bfill clip ffill fillna interpolate mask replace where", _writing_if_asked)
    adapt((*BOTH, pd.Index), "values to_numpy", _writable)
    adapt_for_numpy(BOTH, "__array__", _writable)
    patch(pd.core.generic.NDFrame, "__finalize__", wrap=_copying_at_once)


def _data(owner: Any) -> Any:
    return owner.obj if isinstance(owner, _INDEXERS) else owner


def viewing(real: Function) -> Function:
    """A column, a row or a slice is a view."""

    def call(self: Any, key: Any) -> Any:
        if MAJOR < 3:
            return real(self, key)
        parent = _data(self)
        parts = key if isinstance(key, tuple) else (key,)
        if not all(isinstance(part, slice) or np.isscalar(part) for part in parts):
            return real(self, key)
        if parent is not self and parent.ndim == 2 and np.isscalar(key):
            _join_blocks(parent)
        token = _making_view.set(True)
        try:
            result = real(self, key)
        finally:
            _making_view.reset(token)
        if isinstance(result, BOTH):
            _relate(parent, result)
            if parent is self and parent.ndim > result.ndim:
                _columns[result._mgr.blocks[0]] = weakref.ref(parent), key
        return result

    return call


def _rows(real: Function) -> Function:
    """The rows of a frame with one dtype are views."""

    def iterrows(self: pd.DataFrame) -> Iterator[tuple[Any, pd.Series]]:
        _join_blocks(self)
        if len(self._mgr.blocks) != 1:
            yield from real(self)
            return
        for at, label in enumerate(self.index):
            row = self.iloc[at]
            _relate(self, row)
            yield label, row

    return iterrows


def _join_blocks(frame: pd.DataFrame) -> None:
    """A row can be a view only if all columns lie in one block."""
    blocks = frame._mgr.blocks
    if len(blocks) > 1 and len({block.dtype for block in blocks}) == 1:
        frame._consolidate_inplace()


def _relate(parent: Any, view: Any) -> None:
    sources = {id(block.refs): block for block in parent._mgr.blocks}
    for block in view._mgr.blocks:
        if (source := sources.get(id(block.refs))) is not None:
            _families[block] = _families.setdefault(source, object())


def _sharers(block: Any) -> list[Any]:
    return [other for ref in block.refs.referenced_blocks if (other := ref()) is not None and other is not block]


def _send_strangers_away(block: Any) -> None:
    """Gives a copy to each that shares the block's memory without being a view of it."""
    family = _families.get(block, block)
    for other in _sharers(block):
        if isinstance(other, pd.Index):
            other._data, other._references = other._data.copy(), None
            other._cache.clear()
            _forget(other, block.refs)
        elif _families.get(other) is not family:
            _separate(other, block.refs)


def _separate(block: Any, refs: BlockValuesRefs) -> None:
    block.values, block.refs = block.values.copy(), BlockValuesRefs(block)
    _forget(block, refs)


def _forget(sharer: object, refs: BlockValuesRefs) -> None:
    refs.referenced_blocks[:] = [ref for ref in refs.referenced_blocks if ref() is not sharer]


def _has_relatives(block: Any) -> bool:
    return block in _families and any(
        not isinstance(other, pd.Index) and _families.get(other) is _families[block] for other in _sharers(block)
    )


@contextlib.contextmanager
def _in_place(data: Any) -> Iterator[None]:
    shared = [(block, block.refs, block.values) for block in data._mgr.blocks if _has_relatives(block)]
    for block, _, _ in shared:
        _send_strangers_away(block)
        block.refs = BlockValuesRefs(block)
    try:
        with dtypes.upcasting():
            yield
    finally:
        for block, refs, values in shared:
            block.refs = refs
            # The write may have put new blocks on the same memory, or, for another dtype, on new memory.
            heirs = [heir for heir in data._mgr.blocks if _overlap(heir.values, values)]
            for heir in heirs:
                _inherit(heir, block)
            if not heirs and data.ndim == 1:
                _write_column_back(block, data)


def _overlap(first: Any, second: Any) -> bool:
    first, second = (getattr(values, "_ndarray", values) for values in (first, second))
    return first is second or (type(first) is type(second) is np.ndarray and np.may_share_memory(first, second))


def _inherit(heir: Any, block: Any) -> None:
    if heir is not block:
        heir.refs = block.refs
        block.refs.add_reference(heir)
        _families[heir] = _families[block]
        if block in _columns:
            _columns[heir] = _columns[block]


def _write_column_back(block: Any, column: pd.Series) -> None:
    owner, label = _columns.get(block, (lambda: None, None))
    frame = owner()
    if (
        frame is not None
        and label in frame
        and frame[label]._mgr.blocks[0].refs is block.refs
        and len(frame) == len(column)
    ):
        frame[label] = column


def writing(real: Function) -> Function:
    """A write reaches the views, and widens a column that is too narrow for the value."""

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        data = _data(self)
        # A value that is a view of something must not make its new place one too.
        args = tuple(arg.copy() if isinstance(arg, BOTH) else arg for arg in args)
        with _in_place(data):
            return real(self, *args, **kwargs)

    return call


def _replacing_columns(real: Function) -> Function:
    """frame.loc[:, "a"] = array gives the column the array's dtype."""

    def __setitem__(self: Any, key: Any, value: Any) -> None:
        if self.obj.ndim == 1 or not _replaces_columns(self, key, value):
            real(self, key, value)

    return __setitem__


def _replaces_columns(indexer: Any, key: Any, value: Any) -> bool:
    if not (isinstance(key, tuple) and len(key) == 2 and isinstance(key[0], slice) and key[0] == slice(None)):
        return False
    frame = indexer.obj
    if not np.isscalar(key[1]) or not isinstance(value, np.ndarray | pd.Series) or not frame.columns.is_unique:
        return False
    label = frame.columns[key[1]] if isinstance(indexer, indexing._iLocIndexer) else key[1]
    if label not in frame or value.ndim != 1 or getattr(frame[label], "dtype", value.dtype) == value.dtype:
        return False
    frame[label] = np.asarray(value) if isinstance(indexer, indexing._iLocIndexer) else value
    return True


def _writing_if_asked(real: Function) -> Function:
    """With inplace=True, the change reaches the frame that a column belongs to."""

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not kwargs.get("inplace"):
            return real(self, *args, **kwargs)
        with _in_place(self):
            real(self, *args, **kwargs)
        return None

    return call


def _copying_at_once(finalize: Function) -> Function:
    """A copy of a frame whose `.values` old code holds gets its own memory at once."""

    def call(self: Any, other: Any, *args: Any, **kwargs: Any) -> Any:
        # A column or row of a frame is no copy.
        if _handed_out and self is not other and self.ndim >= getattr(other, "ndim", 1) and not _making_view.get():
            for block in self._mgr.blocks:
                sharers = [sharer for sharer in _sharers(block) if not isinstance(sharer, pd.Index)]
                if block not in _handed_out and any(sharer in _handed_out for sharer in sharers):
                    _separate(block, block.refs)
        return finalize(self, other, *args, **kwargs)

    return call


def _writable(real: Any) -> Any:
    """The array can be written to, and is a view."""
    get = real.__get__ if isinstance(real, property) else real

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        array = get(self, *args, **kwargs)
        if not isinstance(array, np.ndarray) or array.flags.writeable:
            return array
        if isinstance(self, pd.Index):
            return array.copy()
        for block in self._mgr.blocks:
            _send_strangers_away(block)
            _handed_out.update([block, *_sharers(block)])
        with contextlib.suppress(ValueError):  # The memory itself is read-only, as that of a mapped file is.
            array.flags.writeable = True
        return array

    return property(call) if isinstance(real, property) else call
