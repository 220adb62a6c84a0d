"""A SavedModel from TF1 or TF2, or a TF-Hub module, read as the graph it is. No Python object is revived."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from graphrt.errors import ModelError, UndecidedError
from graphrt.freezing.nodes import Nodes
from graphrt.loading.formats import main_op, own_files, protos, restore_ops
from graphrt.loading.request import Request
from graphrt.loading.source import Source

_FILES = ("saved_model.pb", "saved_model.pbtxt")


def find(path: Path) -> Path | None:
    """The model's main file, given that file or its folder."""
    files = [path] if path.name in _FILES else [path / name for name in _FILES]
    return next((file for file in files if file.is_file()), None)


def read(path: Path, request: Request) -> Source:
    request.refuse("a SavedModel", "custom_objects")
    meta_graphs = protos.parse(path, saved_model_pb2.SavedModel, "meta_graphs", "a SavedModel").meta_graphs
    meta_graph = _by_tags(path, meta_graphs, request.tags)
    signatures = {name: meta_graph.signature_def[name] for name in sorted(meta_graph.signature_def) if name[:2] != "__"}
    if not signatures and meta_graph.HasField("object_graph_def"):
        raise ModelError(
            f"{path} has no signature, so it doesn't say what to run. Save it again with signatures=, "
            "or pass the loaded Keras model."
        )
    nodes = Nodes(meta_graph.graph_def)
    weights = path.parent / "variables" / "variables" if request.weights is None else request.weights
    source = Source(nodes, restore_ops.reader(nodes, meta_graph, weights))
    if len(meta_graphs) > 1:
        (source.proved if request.tags is None else source.told)(
            f"The graph to serve has the tags {_tags(meta_graph)}."
        )
    main_op.follow(source, meta_graph)
    main = _main_signature(signatures, request.output)
    for name, signature in signatures.items():
        outputs = _tensors(signature.outputs)
        source.aliases[name] = list(outputs.values())
        source.aliases.update({f"{name}/{key}": [tensor] for key, tensor in outputs.items()})
        if name == main:
            source.inputs, source.outputs = _tensors(signature.inputs), outputs
    if main is None:
        source.outputs = {name: tensors[0] for name, tensors in source.aliases.items() if name not in signatures}
    if main is not None and len(source.outputs) > 1 and request.output == main and main not in source.outputs:
        raise ModelError(
            f"The signature {main!r} has several outputs. Pass output= one of: "
            + ", ".join(f"'{main}/{key}'" for key in source.outputs)
            + "."
        )
    if (path.parent / "tfhub_module.pb").is_file() and request.output is None and "default" in source.outputs:
        source.aliases |= {key: [tensor] for key, tensor in source.outputs.items()}
        source.outputs = {"default": source.outputs["default"]}  # What calling a hub.Module gives.
    return own_files.recognised(source, path)


def _tags(meta_graph: tf.compat.v1.MetaGraphDef) -> list[str]:
    return sorted(meta_graph.meta_info_def.tags)


def _by_tags(path: Path, meta_graphs: Sequence[tf.compat.v1.MetaGraphDef], wanted: Any) -> tf.compat.v1.MetaGraphDef:
    """By TensorFlow's convention `serve` marks inference, and by TF-Hub's no tag does."""
    if wanted is not None:
        choices = [
            [graph for graph in meta_graphs if _tags(graph) == sorted([wanted] if isinstance(wanted, str) else wanted)]
        ]
    else:
        choices = [
            [graph for graph in meta_graphs if _tags(graph) in ([tf.saved_model.SERVING], [])],
            [graph for graph in meta_graphs if tf.saved_model.SERVING in _tags(graph) and "tpu" not in _tags(graph)],
            list(meta_graphs),
        ]
    found = next(filter(None, choices), list(meta_graphs) * 2)
    if len(found) > 1:
        raise UndecidedError(
            f"{path} holds graphs with these tags: {', '.join(str(_tags(graph)) for graph in meta_graphs)}. "
            "Pass tags= those of the one to take.",
            tags=min(map(_tags, found), key=lambda tags: "train" in tags),
        )
    return found[0]


def _main_signature(signatures: Mapping[str, Any], output: Any) -> str | None:
    """The one that output= names or has a key of, else the default one, else the only one."""
    default = "serving_default" if "serving_default" in signatures else "default"  # The second is TF-Hub's.
    output = (
        next(iter(output.values() if isinstance(output, Mapping) else output), None)
        if isinstance(output, Mapping | list | tuple)
        else output
    )
    if isinstance(output, str):
        named = [
            name
            for name, signature in signatures.items()
            if output.partition("/")[0] == name or output in signature.outputs
        ]
        if len(named) == 1:
            return named[0]
    return default if default in signatures else next(iter(signatures)) if len(signatures) == 1 else None


def _tensors(infos: Mapping[str, Any]) -> dict[str, str]:
    """Protobuf maps have no order; this one puts output_2 before output_10."""
    order = sorted(infos, key=lambda key: [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", key)])
    return {key: infos[key].name for key in order if infos[key].name}
