"""Writes a structure out as blueprints, for a template or for a graph of its own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt._tf.deferred.blueprint import Attributes, Blueprint, Edge, type_attribute
from graphrt._tf.deferred.op import name_of
from graphrt.speedup.healing.structure import Link, Structure


class Drafts:
    """Each node is named after the op that it copies, plus `suffix`, so that the names sort as theirs do."""

    def __init__(self, structure: Structure, suffix: str) -> None:
        self.blueprints: list[Blueprint] = []
        self._structure = structure
        self.names = [name_of(node.op) + suffix for node in structure.nodes]
        for tensor, (position, _) in zip(structure.fed_tensors, structure.feeds, strict=True):
            if position >= 0 and tensor.op.type != "Placeholder":  # The op itself may be needed too.
                self.names[position] += f"/fed_{tensor.value_index}"

    def name(self, position: int) -> str:
        return self.names[position] if position >= 0 else name_of(self._structure.known_ops[position])

    def edge(self, link: Link) -> Edge:
        return self.name(link[0]), link[1]

    def add(self, name: str, op_type: str, attributes: Attributes, inputs: Sequence[Edge] = ()) -> Edge:
        self.blueprints.append(Blueprint(name, op_type, attributes, list(inputs), [], []))
        return name, 0

    def add_placeholder(self, name: str, dtype: tf.DType) -> Edge:
        return self.add(name, "Placeholder", {"dtype": type_attribute(dtype)})

    def add_constant(self, name: str, value: np.ndarray) -> Edge:
        tensor = tf.AttrValue(tensor=tf.make_tensor_proto(value)).SerializeToString()
        return self.add(name, "Const", {"dtype": type_attribute(tf.as_dtype(value.dtype)), "value": tensor})

    def copy_of(self, position: int) -> Blueprint:
        """Not added yet, so that it can be altered."""
        node = self._structure.nodes[position]
        inputs, controls = list(map(self.edge, node.inputs)), list(map(self.name, node.controls))
        return Blueprint(self.names[position], node.type, dict(node.attributes), inputs, controls, [], node.op.device)
