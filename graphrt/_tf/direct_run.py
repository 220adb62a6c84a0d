"""The pieces of Session.run, so that those that don't change between calls can be prepared once."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np
import tensorflow as tf
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.client import session as stock
from tensorflow.python.framework import tensor as tensor_module
from tensorflow.python.ops import session_ops
from tensorflow.python.util import nest

# The call that Session.run ends in, with the same executors. A callable would compile the graph a second time.
session_run = pywrap_tf_session.TF_SessionRun_wrapper
flatten_feeds = nest.flatten_dict_items


@functools.cache
def inline_options() -> Any:
    options = tf.compat.v1.RunOptions(inter_op_thread_pool=-1)
    return pywrap_tf_session.TF_NewBufferFromString(options.SerializeToString())


class Fetches:
    """Raises whatever Session.run would for bad fetches."""

    def __init__(self, graph: tf.Graph, fetches: Any) -> None:
        handler = stock._FetchHandler(graph, fetches, {})
        self.tensors: list[tf.Tensor] = handler.fetches()
        self.targets: list[tf.Operation] = handler.targets()
        self.has_handles = bool(handler._fetch_handles)
        self._handler = handler

    def pack(self, values: list[Any]) -> Any:
        return self._handler.build_results(None, values)


def feed_tensor(graph: tf.Graph, key: Any) -> tf.Tensor | None:
    """None for a key that needs more than a cast and a shape check."""
    if not isinstance(key, str | tensor_module.Tensor | tf.Variable):
        return None
    tensor = graph.as_graph_element(key, allow_tensor=True, allow_operation=False)
    plain = tensor.dtype.is_numpy_compatible and not tensor.dtype.is_quantized
    return tensor if plain and graph.is_feedable(tensor) and tensor.op.name not in graph._handle_feeders else None


def cast_feed(value: Any, dtype: Any) -> np.ndarray:
    """As Session.run casts. Raises where it raises or does something special."""
    if isinstance(value, tensor_module.Tensor | session_ops.TensorHandle):
        raise TypeError(type(value))
    if isinstance(value, int) and stock._convert_to_numpy_obj(dtype, value) != value:
        raise TypeError(value)
    if hasattr(stock, "numpy_compat"):  # From TensorFlow 2.18.
        return stock.numpy_compat.np_asarray(value, dtype)
    return stock.np.asarray(value, dtype)


def c_tensors(tensors: Iterable[tf.Tensor]) -> list[Any]:
    return [tensor._as_tf_output() for tensor in tensors]


def c_ops(ops: Iterable[tf.Operation]) -> list[Any]:
    return [op._c_op for op in ops]


def c_session(session: Any) -> Any:
    return session._session


@functools.cache
def _id_offset() -> int:
    with tf.Graph().as_default() as graph:
        return tf.no_op()._id - graph.version


def op_number(op: tf.Operation) -> int:
    """What graph.version was just after this op was made. TensorFlow's own ids don't start at 1 in every release."""
    return op._id - _id_offset()


def config_of(session: Any) -> tf.compat.v1.ConfigProto:
    return session._config


def is_closed(session: Any) -> bool:
    return session._closed


def extend(session: Any) -> None:
    session._extend_graph()


def raise_as_stock(session: Any, error: Exception) -> NoReturn:
    """With the op and the message that Session.run adds."""

    def fail() -> None:
        raise error

    session._do_call(fail)
    raise error


def reconfigure(session: Any, config: tf.compat.v1.ConfigProto) -> None:
    """Give a Session that has run nothing, and so has no state, another configuration."""
    fresh = stock.BaseSession.__new__(stock.BaseSession)
    stock.BaseSession.__init__(fresh, session.sess_str, session.graph, config)
    session._session, fresh._session = fresh._session, session._session


def hook_points(wrappers: dict[str, Callable[[Any], Any]]) -> Sequence[tuple[Any, str, Callable[[Any], Any]]]:
    """Where each kind of wrapper goes."""
    from tensorflow.python.framework import random_seed

    places = {
        "run": [(stock.BaseSession, "run")],
        "close": [(stock.BaseSession, "close")],
        "extend": [(stock.BaseSession, "_extend_graph")],
        "make_callable": [(stock.BaseSession, "_make_callable_from_options")],
        "restrict": [
            (tf.Graph, "prevent_feeding"),
            (tf.Graph, "prevent_fetching"),
            (tensor_module.Tensor, "set_shape"),
        ],
        "get_seed": [(random_seed, "get_seed")],
    }
    return [(owner, name, wrap) for kind, wrap in wrappers.items() for owner, name in places[kind]]
