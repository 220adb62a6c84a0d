"""Makes graphs, tensors and real ops answer as if deferred ops were there, and graphrt's own nodes were not.

A process gets these patches when its first op is deferred, so a script without a leak never has them.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable
from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.client.pywrap_tf_session import PyTensor
from tensorflow.python.client.session import BaseSession
from tensorflow.python.framework import ops
from tensorflow.python.training.saver import Saver
from tensorflow.python.util import nest, tf_should_use

from graphrt._patching.patches import Patch, patch
from graphrt._tf.deferred.backlog import Backlog, backlog_of
from graphrt._tf.deferred.op import DeferredOp, is_deferred, name_of
from graphrt._tf.direct_run import real_operations, real_version
from graphrt._tf.listener import Function

_WHY = "Keeps the ops of a healed loop out of the graph until they are needed."


def _known_as(backlog: Backlog | None, real: Iterable[tf.Operation]) -> list[tf.Operation]:
    if backlog is None:
        return list(real)
    return [backlog.materialized.get(op.name, op) for op in real if op.name not in backlog.hidden]


def _in_order(backlog: Backlog, deferred: Iterable[DeferredOp]) -> list[tf.Operation]:
    real = real_operations(backlog.graph)
    numbers = {op: number for number, op in enumerate(real, 1)}
    return sorted(
        [*_known_as(backlog, real), *deferred],
        key=lambda op: op.blueprint.order if isinstance(op, DeferredOp) else (numbers[op], 0),
    )


def _on_graph(answer: Function) -> Callable[[Function], Function]:
    """`answer(backlog, stock, ...)` takes the calls for graphs that have a backlog."""

    def wrap(stock: Function) -> Function:
        call = stock.fget if isinstance(stock, property) else stock

        def method(graph: tf.Graph, *args: object, **kwargs: object) -> object:
            backlog = backlog_of(graph)
            return call(graph, *args, **kwargs) if backlog is None else answer(backlog, call, *args, **kwargs)

        return property(method) if isinstance(stock, property) else method

    return wrap


def _as_graph_def(
    backlog: Backlog, stock: Function, from_version: int | None = None, add_shapes: bool = False, *_: object,
    **__: object,
) -> tuple[tf.GraphDef, int]:
    with backlog.lock:
        graph_def, version = stock(backlog.graph, from_version, add_shapes)
        for index in reversed(range(len(graph_def.node))):
            if graph_def.node[index].name in backlog.hidden:
                del graph_def.node[index]
        wanted: set[str] = set()
        added: dict[DeferredOp, tf.NodeDef] = {}
        while True:  # An import refuses a graph that lacks an op with which another is colocated.
            added |= {op: op.node_def for op in backlog.nameable(wanted) if op not in added}
            nodes = (node for node in (*graph_def.node, *added.values()) if "_class" in node.attr)
            partners = {group.decode().removeprefix("loc:@") for node in nodes for group in node.attr["_class"].list.s}
            if partners <= wanted:
                break
            wanted |= partners
        for op, node in added.items():
            if add_shapes and op.outputs:
                node.attr["_output_shapes"].list.shape.extend(tensor.shape.as_proto() for tensor in op.outputs)
            graph_def.node.append(node)
        return graph_def, version


def _add_to_collection(backlog: Backlog, stock: Function, name: object, value: Any) -> None:
    # The collection would hold a healed cond for ever. It only serves to give contexts to an imported graph.
    if not (name == tf.GraphKeys.COND_CONTEXT and isinstance(getattr(value, "pivot", value).op, DeferredOp)):
        stock(backlog.graph, name, value)


def _prevent_feeding(backlog: Backlog, stock: Function, tensor: tf.Tensor) -> None:
    op = getattr(tensor, "op", None)
    if isinstance(op, DeferredOp):
        op.blueprint.unfeedable = tuple({*op.blueprint.unfeedable, tensor.value_index})
    else:
        stock(backlog.graph, tensor)


def _is_feedable(backlog: Backlog, stock: Function, tensor: tf.Tensor) -> bool:
    op = getattr(tensor, "op", None)
    barred = isinstance(op, DeferredOp) and getattr(tensor, "value_index", None) in op.blueprint.unfeedable
    return not barred and stock(backlog.graph, tensor)


def _prevent_fetching(backlog: Backlog, stock: Function, op: tf.Operation) -> None:
    if is_deferred(op):
        op.blueprint.fetchable = False
    else:
        stock(backlog.graph, op)


def _is_fetchable(backlog: Backlog, stock: Function, tensor_or_op: tf.Tensor | tf.Operation) -> bool:
    op = getattr(tensor_or_op, "op", tensor_or_op)
    return not (isinstance(op, DeferredOp) and not op.blueprint.fetchable) and stock(backlog.graph, tensor_or_op)


_GRAPH: dict[str, Function] = {
    "version": lambda backlog, stock: real_version(backlog.graph) + backlog.version_shift,
    "num_operations": lambda backlog, stock: backlog.graph.version,
    "get_operations": lambda backlog, stock: _in_order(backlog, backlog.everything()),
    "operations": lambda backlog, stock: backlog.graph.get_operations(),
    "_nodes_by_name": lambda backlog, stock: {name_of(op): op for op in backlog.graph.get_operations()},
    "_nodes_by_id": lambda backlog, stock: dict(enumerate(_in_order(backlog, backlog.nameable()), 1)),
    "_get_operation_by_name": lambda backlog, stock, name: backlog.find(name),
    "_as_graph_def": _as_graph_def,
    "add_to_collection": _add_to_collection,
    "prevent_feeding": _prevent_feeding,
    "is_feedable": _is_feedable,
    "prevent_fetching": _prevent_fetching,
    "is_fetchable": _is_fetchable,
}


def _on_tensor(answer: Function | None) -> Callable[[Function], Function]:
    """`answer(op, index, ...)` speaks for a deferred op's tensor. Without one, the op is materialized."""

    def wrap(stock: Function) -> Function:
        call = stock.fget if isinstance(stock, property) else stock

        def method(tensor: tf.Tensor, *args: object) -> object:
            op = tensor.op
            if not isinstance(op, DeferredOp):
                return call(tensor, *args)
            if answer and is_deferred(op):
                return answer(op, tensor.value_index, *args)
            return call(op.keeper.materialize(op).outputs[tensor.value_index], *args)

        return property(method) if isinstance(stock, property) else method

    return wrap


def _rank(op: DeferredOp, index: int) -> int | None:
    shape = op.blueprint.outputs[index].shape
    return None if shape is None else len(shape)


def _set_shape(op: DeferredOp, index: int, sizes: list[int], is_unknown: bool) -> None:
    op.refine_shape(index, tf.TensorShape(None if is_unknown else [None if size < 0 else size for size in sizes]))


_TENSOR: dict[str, Function | None] = {
    "_as_tf_output": None,
    "_shape": lambda op, index: (op.blueprint.outputs[index].shape, op.blueprint.outputs[index].shape is None),
    "_rank": _rank,
    "ndim": _rank,
    "_set_shape": _set_shape,
    "device": lambda op, index: op.device,
}


def _tensor_name(tensor: tf.Tensor) -> str:
    op = tensor.op
    if not isinstance(op, DeferredOp):
        return tensor._name
    op.keeper.note_name_read(op.blueprint.name)
    return f"{op.blueprint.name}:{tensor.value_index}"


def _consumers(stock: Function) -> Function:
    def consumers(tensor: tf.Tensor) -> list[tf.Operation]:
        op, backlog = tensor.op, backlog_of(tensor.graph)
        if backlog is None:
            return stock(tensor)
        real = op.twin.outputs[tensor.value_index] if hasattr(op, "twin") else tensor
        readers = [each for each in backlog.readers_of(name_of(op)) for source in each.inputs if source is tensor]
        return readers if is_deferred(op) else _known_as(backlog, stock(real)) + readers

    return consumers


def _neighbours(stock: property) -> property:
    return property(lambda op: _known_as(backlog_of(op.graph), stock.__get__(op)))


def _with_real_controls(stock: Function) -> Function:
    def add(op: tf.Operation, controls: tf.Operation | Iterable[tf.Operation]) -> None:
        def real(control: tf.Operation) -> tf.Operation:
            return control.keeper.materialize(control) if isinstance(control, DeferredOp) else control

        stock(op, real(controls) if isinstance(controls, ops.Operation) else list(map(real, controls)))

    return add


def _holding_its_ops(stock: Function) -> Function:
    def build(saver: Saver, *args: object, **kwargs: object) -> None:
        stock(saver, *args, **kwargs)
        # A Saver keeps only names, yet the graph that it exports must have those ops.
        backlog, names = backlog_of(tf.get_default_graph()), saver.saver_def
        if backlog and names and not tf.executing_eagerly():
            wanted = (names.save_tensor_name, names.restore_op_name)
            with contextlib.suppress(KeyError):  # An imported SaverDef may be for another graph.
                saver._graphrt_ops = [backlog.find(name.partition(":")[0]) for name in wanted]

    return build


def _with_real_fetches(stock: Function) -> Function:
    def make_callable(session: tf.Session, fetches: object, *args: object, **kwargs: object) -> object:
        # TensorFlow extends the Session first, and only then asks for the nodes.
        if backlog := backlog_of(session.graph):
            for fetch in nest.flatten(fetches, expand_composites=True):
                try:
                    element = session.graph.as_graph_element(fetch)
                except (TypeError, ValueError, KeyError):
                    continue
                if is_deferred(op := getattr(element, "op", element)):
                    backlog.materialize(op)
        return stock(session, fetches, *args, **kwargs)

    return make_callable


def _without_proxy(stock: Function) -> Function:
    """TensorFlow wraps an assertion or an initializer, to warn if it is unused. That would be a second identity."""

    def get_wrapper(result: object, helper: Any) -> object:
        if not isinstance(result, DeferredOp):
            return stock(result, helper)
        helper.sate()
        return result

    return get_wrapper


def install() -> list[Patch]:
    wraps: list[tuple[object, str, Function]] = [
        *((ops.Graph, name, _on_graph(answer)) for name, answer in _GRAPH.items()),
        *((PyTensor, name, _on_tensor(answer)) for name, answer in _TENSOR.items()),
        (PyTensor, "consumers", _consumers),
        (ops.Operation, "control_inputs", _neighbours),
        (ops.Operation, "_control_outputs", _neighbours),
        (ops.Operation, "_add_control_input", _with_real_controls),
        (ops.Operation, "_add_control_inputs", _with_real_controls),
        (Saver, "_build", _holding_its_ops),
        (BaseSession, "make_callable", _with_real_fetches),
        (tf_should_use, "_get_wrapper", _without_proxy),
    ]
    for owner, name, _ in wraps:  # All or none.
        getattr(owner, name)
    made = [patch(owner, name, wrap=wrap, why=_WHY) for owner, name, wrap in wraps]
    return [*made, patch(PyTensor, "name", property(_tensor_name), why=_WHY)]
