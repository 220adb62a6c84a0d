"""Configs and HDF5 files that tf.keras 1.15 can read, so that a model saved here loads on the old stack."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import h5py
from google.protobuf import json_format
from tensorflow.core.framework import graph_pb2
from tf_keras.src import losses, regularizers
from tf_keras.src.engine import base_layer
from tf_keras.src.layers.attention import base_dense_attention
from tf_keras.src.saving.legacy import hdf5_format

from graphrt._patching.patches import patch
from graphrt._tf import old_graph_defs

Config = dict[str, Any]
GetConfig = Callable[[Any], Config]

_POOLING = {"keepdims": False}
_CROSS_ENTROPY = {"axis": -1, "ignore_class": None}
# Arguments that came after 1.15, with the values at which they change nothing.
_LATER: dict[str, dict[str, Any]] = {
    "engine.input_layer:InputLayer": {"optional": False},
    "layers.attention.additive_attention:AdditiveAttention": {"dropout": 0},
    "layers.attention.attention:Attention": {"dropout": 0, "score_mode": "dot"},
    "layers.convolutional.base_conv:Conv": {"groups": 1},
    **{f"layers.pooling.base_global_pooling{rank}d:GlobalPooling{rank}D": _POOLING for rank in (1, 2, 3)},
    "layers.regularization.alpha_dropout:AlphaDropout": {"seed": None},
    "layers.regularization.gaussian_dropout:GaussianDropout": {"seed": None},
    "layers.regularization.gaussian_noise:GaussianNoise": {"seed": None},
    **{f"losses:{kind}Crossentropy": _CROSS_ENTROPY for kind in ("Binary", "Categorical", "SparseCategorical")},
    "metrics:AUC": {"from_logits": False, "label_weights": None, "multi_label": False, "num_labels": None},
    "metrics:CategoricalCrossentropy": _CROSS_ENTROPY,
    "metrics:MeanIoU": {**_CROSS_ENTROPY, "sparse_y_pred": True, "sparse_y_true": True},
    "metrics:SensitivityAtSpecificity": {"class_id": None},
    "metrics:SparseCategoricalCrossentropy": {"ignore_class": None},
    "metrics:SpecificityAtSensitivity": {"class_id": None},
    "optimizers.legacy.ftrl:Ftrl": {"beta": 0},
}


def restore(keras: ModuleType) -> None:
    patch(losses.LossFunctionWrapper, "get_config", wrap=_without_own_function)
    for owner, defaults in _LATER.items():
        patch(f"tf_keras.src.{owner}", "get_config", wrap=functools.partial(_without, defaults))
    patch(base_dense_attention.BaseDenseAttention, "get_config", wrap=_with_causal)
    patch(base_layer.TensorFlowOpLayer, "get_config", wrap=_with_old_node)
    patch(regularizers, "serialize", wrap=_as_l1_l2)
    patch(hdf5_format, "save_weights_to_hdf5_group", wrap=_with_old_version)


def _without(defaults: Config, get_config: GetConfig) -> GetConfig:
    """1.15 refuses the arguments that came later."""
    return lambda self: {
        key: value for key, value in get_config(self).items() if key not in defaults or value != defaults[key]
    }


def _without_own_function(get_config: GetConfig) -> GetConfig:
    """1.15's losses take no `fn`."""
    return lambda loss: {
        key: value for key, value in get_config(loss).items() if key != "fn" or type(loss) is losses.LossFunctionWrapper
    }


def _with_causal(get_config: GetConfig) -> GetConfig:
    """tf-keras still takes `causal`, but forgets it when it saves."""
    return lambda layer: {**get_config(layer), "causal": layer.causal}


def _with_old_node(get_config: GetConfig) -> GetConfig:
    """An op used as a layer is saved without the attributes that came later."""

    def get_old_config(layer: base_layer.TensorFlowOpLayer) -> Config:
        graph = graph_pb2.GraphDef(node=[layer.node_def])
        old_graph_defs.for_tf115(graph)
        node = json_format.MessageToDict(graph.node[-1])
        return {**get_config(layer), "node_def": node} if len(graph.node) == 1 else get_config(layer)

    return get_old_config


def _as_l1_l2(serialize: Callable[..., Config]) -> Callable[..., Config]:
    """1.15 had one class for both penalties."""

    def serialize_either(regularizer: object, *args: object, **kwargs: object) -> Config:
        if type(regularizer) in (regularizers.L1, regularizers.L2):
            regularizer = regularizers.L1L2(**regularizer.get_config())  # type: ignore[attr-defined]
        return serialize(regularizer, *args, **kwargs)

    return serialize_either


def _with_old_version(save: Callable[..., None]) -> Callable[..., None]:
    """A file says which Keras wrote it, in bytes, and readers decide by that how to take the weights."""

    def save_weights(group: h5py.Group, model: object) -> None:
        save(group, model)
        if "keras_version" in group.parent.attrs:  # A whole model's file had text at its top.
            group.parent.attrs.update(keras_version="2.2.4-tf", backend="tensorflow")
        group.attrs.update(keras_version=b"2.2.4-tf", backend=b"tensorflow")

    return save_weights
