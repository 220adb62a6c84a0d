"""Writes a Model in TensorFlow's own formats."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2

from graphrt._files import write_atomically
from graphrt._tf.old_graph_defs import for_tf115
from graphrt.errors import InputError
from graphrt.freezing.nodes import Nodes
from graphrt.loading import manifest
from graphrt.model.model import Model

_OTHER_FORMATS = (".h5", ".hdf5", ".keras", ".ckpt", ".meta", ".zip", ".pkl", ".npz", ".npy", ".json")


def save_model(model: Model, path: Path) -> None:
    if path.suffix == ".pb":
        write_atomically(path, _graph_def(model).SerializeToString())
    elif path.suffix == ".pbtxt":
        # Under protobuf 5, str() gives text that cannot be read again.
        write_atomically(path, text_format.MessageToString(_graph_def(model)).encode())
    elif path.suffix in _OTHER_FORMATS or path.is_file():
        raise InputError(
            f"Expected a folder for a SavedModel, or a name ending in .pb, .pbtxt, .onnx or .tflite, found {path}."
        )
    elif any(path.glob("variables/*")):
        raise InputError(f"{path} holds a SavedModel with variables, which saving would replace. Choose a new folder.")
    else:
        write_atomically(path / "saved_model.pb", _saved_model(model).SerializeToString())


def _graph_def(model: Model) -> tf.compat.v1.GraphDef:
    nodes = Nodes.parse(model.graph, model.weights)
    nodes.embed_weights()
    nodes.put_constant(manifest.NAME, np.array(manifest.write(model), object))
    graph_def = nodes.graph_def()
    for_tf115(graph_def)
    return graph_def


def _saved_model(model: Model) -> saved_model_pb2.SavedModel:
    saved = saved_model_pb2.SavedModel(saved_model_schema_version=1)
    meta_graph = saved.meta_graphs.add(graph_def=_graph_def(model))
    meta_graph.meta_info_def.tags.append(tf.saved_model.SERVING)
    signature = meta_graph.signature_def[tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY]
    signature.method_name = tf.saved_model.PREDICT_METHOD_NAME
    graph = Nodes.parse(model.graph).tensors(model.feeds + model.fetches)
    for infos, keys, tensors in (
        (signature.inputs, [*model.inputs, *(f"state_{index}" for index in range(len(model.state)))], model.feeds),
        (
            signature.outputs,
            [*model.outputs, *(f"next_state_{index}" for index in range(len(model.state)))],
            model.fetches,
        ),
    ):
        for key, name in zip(keys, tensors, strict=True):
            tensor = graph.get_tensor_by_name(name)
            infos[key].name, infos[key].dtype = name, tensor.dtype.as_datatype_enum
            infos[key].tensor_shape.CopyFrom(tensor.shape.as_proto())
    return saved
