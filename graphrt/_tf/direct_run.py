"""The pieces of Session.run, so that those that don't change between calls can be prepared once."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions as CallableOptions
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.client import session as stock
from tensorflow.python.framework import ops
from tensorflow.python.framework import tensor as tensor_module
from tensorflow.python.ops import session_ops
from tensorflow.python.util import nest

from graphrt._tf.callables import abandon as abandon
from graphrt._tf.listener import Function, housekeeping

# The call that Session.run ends in, with the same executors. A callable would compile the graph a second time.
session_run = pywrap_tf_session.TF_SessionRun_wrapper
# TensorFlow's own answers, which count the nodes that are really there.
real_version = pywrap_tf_session.PyGraph.version.fget
real_operations = pywrap_tf_session.PyGraph.get_operations
_PLAIN_TYPES = (np.float32, np.float64, np.bool_)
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
    if type(value) in (list, float, bool) and dtype in _PLAIN_TYPES:
        # What follows parses NumPy's version on each call. For these, every version gives the same.
        plain = np.asarray(value)
        if plain.dtype.kind == np.dtype(dtype).kind:
            return plain.astype(dtype)
    if hasattr(stock, "numpy_compat"):  # From TensorFlow 2.18.
        return stock.numpy_compat.np_asarray(value, dtype)
    return stock.np.asarray(value, dtype)


def c_tensors(tensors: Iterable[tf.Tensor]) -> list[Any]:
    return [tensor._as_tf_output() for tensor in tensors]


def c_ops(targets: Iterable[tf.Operation]) -> list[Any]:
    return [op._c_op for op in targets]


def c_session(session: Any) -> Any:
    return session._session


@functools.cache
def _id_offset() -> int:
    with housekeeping(), tf.Graph().as_default() as graph:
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


def run_plainly(
    session: Any, feeds: dict[tf.Tensor, np.ndarray], tensors: list[tf.Tensor], targets: list[tf.Operation]
) -> list[Any]:
    """On ops that the Session has, with no checks and no events."""
    if not tensors and not targets:
        return []
    given = dict(zip(c_tensors(feeds), feeds.values(), strict=True))
    return session_run(session._session, None, given, c_tensors(tensors), c_ops(targets), None)


def copy_of_config(session: Any) -> tf.compat.v1.ConfigProto:
    return tf.compat.v1.ConfigProto.FromString(session._config.SerializeToString())


def unused_copy(session: Any, config: tf.compat.v1.ConfigProto | None = None) -> Any:
    fresh = stock.BaseSession.__new__(stock.BaseSession)
    with housekeeping():
        stock.BaseSession.__init__(fresh, session.sess_str, session.graph, config or session._config)
    return fresh


def swap_insides(session: Any, other: Any) -> None:
    session._session, other._session = other._session, session._session


def reconfigure(session: Any, config: tf.compat.v1.ConfigProto) -> None:
    """Give a Session that has run nothing, and so has no state, another configuration."""
    swap_insides(session, unused_copy(session, config))


def hollow_callable(session: Any, call: Function) -> object:
    """One that TensorFlow has not prepared, and that only a substitute can run."""
    made = stock.BaseSession._Callable.__new__(stock.BaseSession._Callable)
    vars(made).update(graphrt_call=call, _session=session, _handle=None)
    return made


def op_of(thing: object) -> tf.Operation | None:
    if isinstance(thing, pywrap_tf_session.PyTensor):
        return thing.op
    return thing if isinstance(thing, ops.Operation) else None


def hook_points(close: Function, extend: Function, restrict: Function) -> list[tuple[object, str, Function]]:
    """Where each kind of wrapper goes."""
    return [
        (stock.BaseSession, "close", close),
        (stock.BaseSession, "_extend_graph", extend),
        (ops.Graph, "prevent_feeding", restrict),
        (ops.Graph, "prevent_fetching", restrict),
        (tensor_module.Tensor, "set_shape", restrict),
    ]
