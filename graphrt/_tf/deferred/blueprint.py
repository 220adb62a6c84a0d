"""An op as plain data, from which the same op can be made in any graph."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import tensorflow.compat.v1 as tf
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.framework import op_def_registry, ops

from graphrt._frames import SourceLine
from graphrt._tf.listener import housekeeping

Edge = tuple[str, int]  # An op's name, and which of its outputs.
Shape = tuple[int | None, ...] | None
Attributes = dict[str, bytes]  # Serialized AttrValues, which compare and hash quickly.
Draw = list[object]  # The inputs of a random op's run: a small one's value as lists, a large one's shape as a tuple.


class Output(NamedTuple):
    dtype: int
    shape: Shape
    handle: bytes = b""  # What a resource holds.


@dataclass(slots=True, eq=False)
class Blueprint:
    name: str
    type: str
    attributes: Attributes
    inputs: list[Edge]
    controls: list[str]
    outputs: list[Output]
    device: str = ""
    line: SourceLine | None = None
    order: tuple[int, int] = (0, 0)  # The real ops before it, and its number among the deferred ones.
    stored_value: int | None = None  # Where the journal has a large constant's value, which `attributes` then lacks.
    unfeedable: tuple[int, ...] = ()
    fetchable: bool = True
    uses: int = 0
    draws: dict[int, Draw] = field(default_factory=dict)  # A random op's inputs, by Session that ran it.


class OpFacts(NamedTuple):
    serialized: bytes
    is_stateful: bool
    has_functions: bool
    defaults: Attributes


@functools.cache
def facts_of(op_type: str) -> OpFacts | None:
    """None for a type that is no registered op, such as the name of a function."""
    definition = op_def_registry.get(op_type)
    if definition is None:
        return None
    defaults = {a.name: a.default_value.SerializeToString() for a in definition.attr if a.HasField("default_value")}
    has_functions = any("func" in attribute.type for attribute in definition.attr)
    return OpFacts(definition.SerializeToString(), definition.is_stateful, has_functions, defaults)


def serialize(attributes: Mapping[str, tf.AttrValue]) -> Attributes:
    return {name: attributes[name].SerializeToString() for name in sorted(attributes)}


def parse(attribute: bytes) -> tf.AttrValue:
    return tf.AttrValue.FromString(attribute)


def type_attribute(dtype: tf.DType) -> bytes:
    return tf.AttrValue(type=dtype.base_dtype.as_datatype_enum).SerializeToString()


def shape_of(shape: tf.TensorShape) -> Shape:
    return None if shape.rank is None else tuple(shape.as_list())


def output_of(tensor: tf.Tensor) -> Output:
    """For a tensor that is in its graph."""
    handle = b""
    if tensor.dtype == tf.resource:
        handle = pywrap_tf_session.GetHandleShapeAndType(tensor.graph, tensor._as_tf_output())
    return Output(tensor.dtype.as_datatype_enum, shape_of(tensor.shape), handle)


def new_node(name: str, op_type: str, attributes: Attributes, device: str = "") -> tf.NodeDef:
    node = tf.NodeDef(name=name, op=op_type, device=device)
    for key, value in attributes.items():
        node.attr[key].ParseFromString(value)
    return node


def add_node(
    graph: tf.Graph, node: tf.NodeDef, inputs: Sequence[tf.Tensor] = (), controls: Sequence[tf.Operation] = ()
) -> tf.Operation:
    """As it stands: whatever scopes are open, even in a finalized graph, and unknown to listeners."""
    with housekeeping(), graph._mutation_lock():
        made = ops._create_c_op(graph, node, list(inputs), list(controls), extract_traceback=False)
        op = ops.Operation._from_c_op(made, graph)
    op._control_flow_context = None
    return op


def add_blueprints(
    graph: tf.Graph, blueprints: Sequence[Blueprint], outside: Callable[[str], tf.Operation]
) -> dict[str, tf.Operation]:
    """Inputs come first, except along a loop's back edge. `outside` finds the ops that are not among them."""
    made: dict[str, tf.Operation] = {}
    names, back_edges = {blueprint.name for blueprint in blueprints}, []

    def find(name: str) -> tf.Operation:
        return made[name] if name in names else outside(name)

    for blueprint in blueprints:
        edges = list(blueprint.inputs)
        for index, edge in enumerate(edges):
            if edge[0] in names and edge[0] not in made:
                back_edges.append((blueprint.name, index, edge))
                edges[index] = edges[0]
        node = new_node(blueprint.name, blueprint.type, blueprint.attributes, blueprint.device)
        inputs = [find(name).outputs[port] for name, port in edges]
        made[blueprint.name] = add_node(graph, node, inputs, [find(name) for name in blueprint.controls])
    for name, index, (source, port) in back_edges:
        made[name]._update_input(index, made[source].outputs[port])
    return made
