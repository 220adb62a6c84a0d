"""The fetches and feed keys of one Session.run, resolved to tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt._tf import direct_run
from graphrt.speedup import call_keys

Feeds = dict[object, object]
NOT_SERVED = object()
_MOST_SHAPES = 256


class ResolvedRun:
    def __init__(
        self, fetches: direct_run.Fetches, feeds: list[tf.Tensor], nested: bool, pack: Callable[[list[Any]], Any]
    ) -> None:
        self.tensors, self.targets, self.feeds = fetches.tensors, fetches.targets, feeds
        self.pack = pack
        self._nested = nested
        self._checks = [(np.dtype(feed.dtype.as_numpy_dtype), set[tuple[int, ...]](), feed) for feed in feeds]

    @property
    def ops(self) -> list[tf.Operation]:
        return [*(tensor.op for tensor in self.tensors + self.feeds), *self.targets]

    @property
    def fetched_ops(self) -> list[tf.Operation]:
        return [*(tensor.op for tensor in self.tensors), *self.targets]

    def arrays(self, feed_dict: Feeds) -> list[np.ndarray] | None:
        """One per feed, cast and checked. None where Session.run would raise or do something special."""
        arrays = []
        try:
            values = direct_run.flatten_feeds(feed_dict).values() if self._nested else feed_dict.values()
            for (dtype, good_shapes, tensor), value in zip(self._checks, values, strict=True):
                if type(value) is not np.ndarray:
                    value = direct_run.cast_feed(value, tensor.dtype.as_numpy_dtype)
                elif value.dtype is not dtype:
                    value = value.astype(dtype, copy=False)
                if value.shape not in good_shapes:
                    if not tensor.shape.is_compatible_with(value.shape):
                        return None
                    if len(good_shapes) < _MOST_SHAPES:
                        good_shapes.add(value.shape)
                arrays.append(value)
        except Exception:
            return None
        return arrays


def resolve(graph: tf.Graph, fetches: Any, feed_dict: Feeds) -> ResolvedRun | None:
    """None for anything that only the stock path serves exactly, errors included."""
    if not call_keys.is_understood(fetches):
        return None
    nested = any(isinstance(key, tuple) for key in feed_dict)
    try:
        resolved = direct_run.Fetches(graph, call_keys.snapshot(fetches))
        keys = direct_run.flatten_feeds(feed_dict) if nested else feed_dict
        feeds = [direct_run.feed_tensor(graph, key) for key in keys]
    except Exception:
        return None
    fed = set(map(id, feeds))
    if id(None) in fed or len(fed) < len(feeds) or not fed.isdisjoint(map(id, resolved.tensors)):
        return None
    if resolved.has_handles or not (resolved.tensors or resolved.targets):
        return None
    return ResolvedRun(resolved, feeds, nested, _packer(fetches, resolved))


def _packer(fetches: Any, resolved: direct_run.Fetches) -> Callable[[list[Any]], Any]:
    """Short cuts for one fetch and for a flat list, which nearly all calls are."""
    positions = {id(tensor): index for index, tensor in enumerate(resolved.tensors)}
    positions |= {id(op): -1 for op in resolved.targets}
    if id(fetches) in positions:
        return (lambda values: values[0]) if resolved.tensors else (lambda values: None)
    kind = type(fetches)
    if kind in (list, tuple) and all(id(fetch) in positions for fetch in fetches):
        order = [positions[id(fetch)] for fetch in fetches]
        return lambda values: kind([values[index] if index >= 0 else None for index in order])
    return resolved.pack
