"""Removes the branches of tf.cond that bound switches have made unreachable."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt.freezing.nodes import Nodes, control_inputs, data_inputs, node_name, port, set_inputs

_PASSES_ON = {"Identity", "Enter", "Switch", "Squeeze", "StopGradient"}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "LogicalNot": np.logical_not,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "Less": operator.lt,
    "LessEqual": operator.le,
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
    "Sub": operator.sub,
    "RealDiv": np.divide,
}


def scalar_value(nodes: Nodes, reference: str, assumed: Mapping[str, Any] | None = None) -> Any:
    """The value of a one-element tensor that follows from constants and `assumed` nodes, or else None."""
    node = nodes[reference]
    if assumed and node.name in assumed:
        return assumed[node.name]
    if node.op == "Const":
        tensor = node.attr["value"].tensor
        single = all(dimension.size == 1 for dimension in tensor.tensor_shape.dim)
        return tf.make_ndarray(tensor).reshape(())[()] if single else None
    if node.op in _PASSES_ON:
        return scalar_value(nodes, node.input[0], assumed)
    if node.op not in _ARITHMETIC and node.op != "Cast":
        return None
    values = [scalar_value(nodes, argument, assumed) for argument in data_inputs(node)]
    if any(value is None for value in values):
        return None
    if node.op == "Cast":
        return np.asarray(values[0]).astype(tf.as_dtype(node.attr["DstT"].type).as_numpy_dtype)[()]
    return _ARITHMETIC[node.op](*values)


class Reachability:
    """Which nodes never run, by TensorFlow's rule: a dead input kills a node, and a Merge needs one live input."""

    def __init__(self, nodes: Nodes, assumed: Mapping[str, Any] | None = None) -> None:
        values = {node.name: scalar_value(nodes, node.input[1], assumed) for node in nodes if node.op == "Switch"}
        self.taken = {name: int(bool(value)) for name, value in values.items() if value is not None}
        self.dead: set[str] = set()
        readers = nodes.consumers(control=True)
        pending = [reader for name in self.taken for reader in readers[name]]
        while pending:
            node = nodes[pending.pop()]
            if node.name in self.dead:
                continue
            if node.op == "Merge":
                dies = all(self.is_dead(edge) for edge in data_inputs(node) if nodes[edge].op != "NextIteration")
            else:
                dies = any(map(self.is_dead, node.input))
            if dies:
                self.dead.add(node.name)
                pending += readers[node.name]

    def is_dead(self, reference: str) -> bool:
        name = node_name(reference)
        untaken = name in self.taken and not reference.startswith("^") and port(reference) != self.taken[name]
        return untaken or name in self.dead


def remove_dead_branches(nodes: Nodes) -> None:
    reachability = Reachability(nodes)
    nodes.remove(reachability.dead)
    for node in nodes:
        if node.op == "Merge":
            set_inputs(node, [reference for reference in node.input if not reachability.is_dead(reference)])
            node.attr["N"].i = len(data_inputs(node))
            if node.attr["N"].i == 1:
                nodes.put(node.name, "Identity", node.input, T=node.attr["T"])
        elif node.name in reachability.taken:
            nodes.put(node.name, "Identity", [node.input[0], *control_inputs(node)], T=node.attr["T"])
    decided = reachability.taken.keys() - reachability.dead

    def source(reference: str) -> str:
        while node_name(reference) in decided:
            if control_inputs(nodes[reference]):
                return node_name(reference)
            reference = nodes[reference].input[0]
        return reference

    nodes.redirect({f"{name}:{side}": source(name) for name in decided for side in (0, 1)})
    readers = nodes.consumers(control=True)
    nodes.remove(name for name in decided if not readers[name])
