"""Replaces variables by their values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
import tensorflow as tf

from graphrt.errors import ModelError
from graphrt.freezing.nodes import Node, Nodes, control_inputs, type_attr
from graphrt.spec import Spec

_CARRIERS = {"Identity", "Switch", "_SwitchN", "Enter", "Merge", "NextIteration", "Exit"}


def variable_spec(node: Node) -> Spec | None:
    """None where the graph doesn't say: old graphs leave the shape out."""
    shape = tf.TensorShape(node.attr["shape"].shape)
    unknown = shape.rank is None or (node.op == "Variable" and shape.rank == 0)
    return None if unknown else Spec(shape.as_list(), tf.as_dtype(node.attr["dtype"].type))


def is_seed_state(nodes: Nodes, name: str) -> bool:
    """Keras 3 draws noise from stateless ops and a two-integer variable that each call advances."""
    spec = variable_spec(nodes[name])
    is_pair = spec is not None and spec.shape == (2,) and spec.dtype.kind in "iu"
    return is_pair and any("Stateless" in node.op for node in nodes.among(nodes.descendants([name])))


def randomize_seed_state(nodes: Nodes, name: str) -> None:
    """Frozen as it is, the seed would give the same noise for ever."""
    dtype = tf.as_dtype(nodes[name].attr["dtype"].type)
    _read_as_tensor(nodes, name, nodes.consumers(), None)
    limits = [
        nodes.put_constant(f"{name}/{label}", np.asarray(value, np.int32))
        for label, value in (("shape", [2]), ("low", 0), ("high", 2**31 - 1))
    ]
    draw = nodes.put(f"{name}/draw", "RandomUniformInt", limits, T=type_attr(tf.int32), Tout=type_attr(tf.int32))
    nodes.put(name, "Cast", [draw], SrcT=type_attr(tf.int32), DstT=type_attr(dtype))


def bind(nodes: Nodes, values: Mapping[str, np.ndarray]) -> None:
    """Make constants of these variables or placeholders."""
    read_as_tensors(nodes, values, None)
    for name, value in values.items():
        nodes.put_constant(name, value, control_inputs(nodes[name]))


def read_as_tensors(nodes: Nodes, names: Iterable[str], needed: set[str] | None) -> None:
    """Prepare resource variables to be replaced by plain tensors."""
    readers = nodes.consumers()
    for name in names:
        if nodes[name].op == "VarHandleOp":
            _read_as_tensor(nodes, name, readers, needed)


def _read_as_tensor(nodes: Nodes, variable: str, readers: Mapping[str, list[str]], needed: set[str] | None) -> None:
    """Rewrite the ops that take a variable's handle to take its value."""
    dtype = nodes[variable].attr["dtype"]
    pending = list(readers[variable])
    while pending:
        node = nodes[pending.pop()]
        if node.op in _CARRIERS:
            if node.attr["T"].type == tf.resource.as_datatype_enum:
                node.attr["T"].CopyFrom(dtype)
                pending += readers[node.name]
        elif node.op == "ReadVariableOp":
            nodes.put(node.name, "Identity", node.input, T=dtype)
        elif node.op == "VariableShape":
            nodes.put(node.name, "Shape", node.input, T=dtype, out_type=node.attr["out_type"])
        elif node.op == "ResourceGatherNd":
            nodes.put(node.name, "GatherNd", node.input, Tparams=dtype, Tindices=node.attr["Tindices"])
        elif node.op == "ResourceGather":
            # The control input puts the axis into the same loop or branch as the gather.
            gate = nodes.put(f"{node.name}/gate", "Identity", [node.input[1]], T=node.attr["Tindices"])
            axis = nodes.put_constant(
                f"{node.name}/axis_", np.asarray(node.attr["batch_dims"].i, np.int32), [f"^{gate}"]
            )
            nodes.put(
                node.name,
                "GatherV2",
                [*node.input, axis],
                Tparams=dtype,
                Tindices=node.attr["Tindices"],
                Taxis=type_attr(tf.int32),
                batch_dims=node.attr["batch_dims"],
            )
        elif needed is not None and node.name in needed:
            raise ModelError(
                f"The op {node.name} ({node.op}) uses the variable {variable} in a way that cannot be frozen. "
                "Choose an output before it, or run the model in a graphrt.Runtime."
            )
