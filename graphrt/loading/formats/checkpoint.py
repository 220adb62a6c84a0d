"""A checkpoint with its .meta file."""

from __future__ import annotations

from pathlib import Path

import tensorflow as tf

from graphrt._files import visible_entries
from graphrt.errors import ModelError
from graphrt.freezing.nodes import Nodes
from graphrt.loading.formats import graph_file, protos, restore_ops
from graphrt.loading.request import Request
from graphrt.loading.source import Source
from graphrt.runtime.checkpoints import earlier_prefixes, sibling


def read(prefix: Path, request: Request, is_latest: bool = False) -> Source:
    """`is_latest`: the user named a folder, not this checkpoint."""
    request.refuse("a checkpoint", "custom_objects", "tags")
    metas = _metas_like(prefix)
    if is_latest and len(metas) > 1:
        # A Saver names a step in the `checkpoint` file before it writes that step's graph.
        prefix = next(
            (one for one in [prefix, *earlier_prefixes(prefix.parent)] if sibling(one, ".meta").is_file()), prefix
        )
    weights = prefix if request.weights is None else request.weights
    # Training loops often write the graph with their first checkpoint only.
    meta = sibling(prefix, ".meta") if sibling(prefix, ".meta").is_file() else metas[0] if len(metas) == 1 else None
    if meta is None and (prefix.parent / "graph.pbtxt").is_file():
        return graph_file.read(prefix.parent / "graph.pbtxt", Request(weights=weights))
    if meta is None:
        raise ModelError(
            f"Expected the graph in {sibling(prefix, '.meta')}, found no such file. A checkpoint alone holds only "
            "weights: pass the .meta file, Keras model or build function as the source, with weights= this path."
        )
    meta_graph = protos.parse(meta, tf.compat.v1.MetaGraphDef, "graph_def", "a MetaGraph")
    nodes = Nodes(meta_graph.graph_def)
    source = Source(nodes, restore_ops.reader(nodes, meta_graph, weights), is_checkpoint=True)
    if is_latest:
        source.proved(
            f"{prefix.name!r} is the newest whole checkpoint"
            + ("." if meta.stem == prefix.name else f", and {meta.name!r} its only graph.")
        )
    return source


def _metas_like(prefix: Path) -> list[Path]:
    """Those of any step of the same run."""

    def stem(name: str) -> str:
        return name.rstrip("0123456789").removesuffix("-")

    return [
        file
        for file in visible_entries(prefix.parent)
        if file.suffix == ".meta" and stem(file.stem) == stem(prefix.name)
    ]
