"""A checkpoint with its .meta file."""

from __future__ import annotations

from pathlib import Path

import tensorflow as tf

from graphrt.errors import ModelError
from graphrt.freezing.nodes import Nodes
from graphrt.loading.formats import graph_file, protos, restore_ops
from graphrt.loading.source import Request, Source
from graphrt.runtime.checkpoints import sibling


def read(prefix: Path, request: Request) -> Source:
    request.refuse("a checkpoint", "custom_objects")
    weights = prefix if request.weights is None else request.weights
    meta = _find_meta(prefix)
    if meta is None and (prefix.parent / "graph.pbtxt").is_file():
        return graph_file.read(prefix.parent / "graph.pbtxt", Request(weights=weights))
    if meta is None:
        raise ModelError(
            f"Expected the graph in {sibling(prefix, '.meta')}, found no such file. A checkpoint alone holds only "
            "weights: pass the .meta file, Keras model or build function as the source, with weights= this path."
        )
    meta_graph = protos.parse(meta, tf.compat.v1.MetaGraphDef, "graph_def", "a MetaGraph")
    nodes = Nodes(meta_graph.graph_def)
    return Source(nodes, restore_ops.reader(nodes, meta_graph.saver_def.restore_op_name, weights))


def _find_meta(prefix: Path) -> Path | None:
    """Training loops often write the graph with their first checkpoint only."""
    if sibling(prefix, ".meta").is_file():
        return sibling(prefix, ".meta")
    stem = prefix.name.rstrip("0123456789").removesuffix("-")
    others = [file for file in prefix.parent.glob("*.meta") if file.stem.rstrip("0123456789").removesuffix("-") == stem]
    return others[0] if len(others) == 1 else None
