"""Reads a graph's variables from a checkpoint as its own Saver would, without running any op from the file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.variable_pb2 import VariableDef

from graphrt.errors import InputError
from graphrt.freezing import cudnn
from graphrt.freezing.evaluation import Evaluation
from graphrt.freezing.nodes import Nodes, data_inputs, node_name, port
from graphrt.runtime import checkpoints
from graphrt.runtime.checkpoints import Slot

Read = Callable[[list[str]], Mapping[str, np.ndarray]]
_RESTORES = ("RestoreV2", "RestoreSlice", "Restore")


def reader(nodes: Nodes, meta_graph: tf.compat.v1.MetaGraphDef | None, path: object) -> Read:
    if not isinstance(path, Path):
        raise InputError(f"Expected weights= to be a checkpoint's path for this format, found {type(path).__name__}.")
    slots, recipes = _parts(meta_graph) if meta_graph else {}, {}
    for name, value in _assignments(nodes, meta_graph.saver_def.restore_op_name if meta_graph else ""):
        if nodes[value].op in _RESTORES:
            slots[name] = _slot(nodes, value)
        elif recipe := _Recipe.of(nodes, value):
            recipes[name] = recipe

    def read(names: list[str]) -> Mapping[str, np.ndarray]:
        plain = checkpoints.read(path, {name: slots.get(name, Slot(name)) for name in names if name not in recipes})
        return plain | {name: recipes[name].value(path) for name in names if name in recipes}

    return read


def _assignments(nodes: Nodes, restore_op: str) -> list[tuple[str, str]]:
    """What the Saver puts into each variable: it may store one under another name, or as a part of a larger one."""
    restored = nodes.descendants(node.name for node in nodes if node.op in _RESTORES)
    if restore_op and restore_op in nodes:
        restored &= nodes.ancestors([restore_op], control=True)
    assigns = [node for node in nodes.among(restored) if node.op in ("Assign", "AssignVariableOp")]
    return [(node_name(nodes.origin(node.input[0])), nodes.origin(node.input[1])) for node in reversed(assigns)]


def _slot(nodes: Nodes, restored: str) -> Slot:
    restore = nodes[restored]
    part = "" if restore.op == "Restore" else _text(nodes, restore.input[2], port(restored))
    return Slot(_text(nodes, restore.input[1], port(restored)), _slices(part))


def _parts(meta_graph: tf.compat.v1.MetaGraphDef) -> dict[str, Slot]:
    """The pieces of partitioned variables, for a graph without a Saver, as a TF-Hub module's is."""
    stored = meta_graph.collection_def.get(tf.compat.v1.GraphKeys.GLOBAL_VARIABLES)
    variables = map(VariableDef.FromString, stored.bytes_list.value if stored else ())
    return {
        node_name(one.variable_name): checkpoints.slot_of(one) for one in variables if one.save_slice_info_def.full_name
    }


class _Recipe(NamedTuple):
    """How a variable is computed from stored tensors, as a cuDNN layer's vector is. It beats the raw vector."""

    nodes: Nodes
    result: str
    slots: dict[str, Slot]  # By placeholder.

    @classmethod
    def of(cls, whole: Nodes, result: str) -> _Recipe | None:
        nodes, slots = Nodes(whole.graph_def(whole.ancestors([result], control=True))), {}
        for node in nodes:
            for index, edge in enumerate(data_inputs(node)):
                if nodes[edge].op == "RestoreV2":
                    dtype = tf.as_dtype(nodes[edge].attr["dtypes"].list.type[port(edge)])
                    node.input[index] = nodes.put_placeholder(f"{node_name(edge)}/stored_{port(edge)}", dtype, None)
                    slots[f"{node.input[index]}:0"] = _slot(whole, edge)
        return cls(nodes, result, slots) if slots else None

    def value(self, path: Path) -> np.ndarray:
        cudnn.replace_by_plain_ops(self.nodes)
        with Evaluation(self.nodes, [self.result]) as run:
            return run(checkpoints.read(path, self.slots))[0]


def _text(nodes: Nodes, reference: str, index: int) -> str:
    return tf.make_ndarray(nodes[nodes.origin(reference)].attr["value"].tensor).ravel()[index].decode()


def _slices(shape_and_slice: str) -> tuple[slice, ...]:
    """From "10 4 0,5:-": the full shape, then start,length or a dash for each axis."""
    extents = [extent.split(",") for extent in shape_and_slice.rpartition(" ")[2].split(":") if extent]
    return tuple(
        slice(None) if extent == ["-"] else slice(int(extent[0]), int(extent[0]) + int(extent[1])) for extent in extents
    )
