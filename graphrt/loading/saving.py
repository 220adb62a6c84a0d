"""Writes a frozen model in TensorFlow's own formats."""

from __future__ import annotations

from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2

from graphrt._files import write_atomically
from graphrt.errors import InputError
from graphrt.freezing.nodes import Nodes, type_attr
from graphrt.model.model import FrozenModel

v1 = tf.compat.v1
SAVED_OUTPUT = "graphrt_latent"


def save_model(model: FrozenModel, path: Path) -> None:
    nodes = Nodes(v1.GraphDef.FromString(model.graph))
    if model.output != f"{SAVED_OUTPUT}:0":
        nodes.put(SAVED_OUTPUT, "Identity", [model.output], T=type_attr(model.output_spec.dtype))
    graph_def = nodes.graph_def(node.name for node in nodes)
    if path.suffix == ".pb":
        write_atomically(path, graph_def.SerializeToString())
    elif path.suffix == ".pbtxt":
        # Under protobuf 5, str() gives text that cannot be read again.
        write_atomically(path, text_format.MessageToString(graph_def).encode())
    elif path.suffix in (".h5", ".hdf5", ".keras", ".ckpt", ".meta", ".onnx", ".tflite") or path.is_file():
        raise InputError(f"Expected a folder for a SavedModel, or a name ending in .pb or .pbtxt, found {path}.")
    elif any(path.glob("variables/*")):
        raise InputError(f"{path} holds a SavedModel with variables, which saving would replace. Choose a new folder.")
    else:
        write_atomically(path / "saved_model.pb", _saved_model(nodes, graph_def, model.input).SerializeToString())


def _saved_model(nodes: Nodes, graph_def: tf.compat.v1.GraphDef, given: str) -> saved_model_pb2.SavedModel:
    saved = saved_model_pb2.SavedModel(saved_model_schema_version=1)
    meta_graph = saved.meta_graphs.add(graph_def=graph_def)
    meta_graph.meta_info_def.tags.append(tf.saved_model.SERVING)
    signature = meta_graph.signature_def[tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY]
    signature.method_name = tf.saved_model.PREDICT_METHOD_NAME
    graph = nodes.tensors([SAVED_OUTPUT])
    for info, name in ((signature.inputs["observation"], given), (signature.outputs["latent"], f"{SAVED_OUTPUT}:0")):
        tensor = graph.get_tensor_by_name(name)
        info.name, info.dtype = name, tensor.dtype.as_datatype_enum
        info.tensor_shape.CopyFrom(tensor.shape.as_proto())
    return saved
