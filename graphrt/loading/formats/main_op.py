"""Follows the op that a SavedModel runs once it is restored, as far as that sets variables. It is never run."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from graphrt.errors import ModelError
from graphrt.freezing import variable_updates, variables
from graphrt.freezing.evaluation import Evaluation
from graphrt.freezing.nodes import VARIABLES, Node, Nodes
from graphrt.freezing.sampling import is_random
from graphrt.loading.formats.restore_ops import Read
from graphrt.loading.source import Source


def _main_ops(meta_graph: tf.compat.v1.MetaGraphDef) -> list[str]:
    if "__saved_model_init_op" in meta_graph.signature_def:
        return [info.name for info in meta_graph.signature_def["__saved_model_init_op"].outputs.values()]
    keys = [key for key in ("saved_model_main_op", "legacy_init_op") if key in meta_graph.collection_def]
    return list(meta_graph.collection_def[keys[0]].node_list.value) if keys else []


def follow(source: Source, meta_graph: tf.compat.v1.MetaGraphDef) -> None:
    ran = source.nodes.ancestors([name for name in _main_ops(meta_graph) if name in source.nodes], control=True)
    # A copy, since cutting the graph changes its nodes.
    nodes, stored = Nodes(source.nodes.graph_def(ran)), source.read
    restored = nodes.descendants(node.name for node in nodes if node.op.startswith("Restore"))
    writers = {
        name: writes
        for name, writes in variable_updates.writers(nodes, ran).items()
        if not any(write.name in restored for write in writes)  # main_op_with_restore ends on the stored values.
    }

    def read(names: list[str]) -> Mapping[str, np.ndarray]:
        values = dict(stored([name for name in names if name not in writers])) if set(names) - writers.keys() else {}
        for name in [name for name in names if name in writers]:
            values[name] = _assigned(nodes.copy(), name, writers, source, stored)
        return values

    source.read = read if writers else stored


def _assigned(nodes: Nodes, name: str, writers: Mapping[str, list[Node]], source: Source, stored: Read) -> np.ndarray:
    write = nodes[writers[name][0].name]
    if variable_updates.can_separate(nodes, writers[name]):
        value = variable_updates.separate(nodes, name, write)
        for node in nodes:
            node.input[:] = [edge for edge in node.input if not edge.startswith("^")]
        needed = nodes.among(nodes.ancestors([value]))
        read = [node.name for node in needed if node.op in VARIABLES]
        if not any(map(is_random, needed)) and not (writers.keys() - {name}).intersection(read):
            variables.bind(nodes, stored(read) if read else {})
            source.proved(f"The SavedModel's main_op sets the variable {name!r}.")
            with Evaluation(nodes, [value]) as run:
                return run({})[0]
    raise ModelError(
        f"The SavedModel's main_op sets the variable {name!r} at random or in several steps, so TensorFlow "
        "itself would not serve its stored value. Export the model again without that, or pass constants= its value."
    )
