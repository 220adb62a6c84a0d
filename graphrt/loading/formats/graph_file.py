"""A GraphDef in a .pb or .pbtxt file: frozen, or with weights= a checkpoint."""

from __future__ import annotations

from pathlib import Path
from typing import NoReturn

import tensorflow as tf

from graphrt.errors import InputError, ModelError
from graphrt.freezing.nodes import VARIABLES, Nodes
from graphrt.loading.formats import own_files, protos, restore_ops
from graphrt.loading.request import Request
from graphrt.loading.source import Source


def read(path: Path, request: Request) -> Source:
    request.refuse("a graph file", "custom_objects", "tags")
    nodes = Nodes(protos.parse(path, tf.compat.v1.GraphDef, "node", "a TensorFlow graph"))

    def no_weights(names: list[str]) -> NoReturn:
        raise ModelError(
            f"{path} isn't frozen: it has no value for the variable {names[0]}. "
            "Pass weights= the checkpoint that goes with it."
        )

    if request.weights is None:
        return own_files.recognised(Source(nodes, no_weights), path)
    if not any(node.op in VARIABLES for node in nodes):
        raise InputError(f"{path} is frozen, so weights= would have no effect. Load the checkpoint itself.")
    return Source(nodes, restore_ops.reader(nodes, None, request.weights))
