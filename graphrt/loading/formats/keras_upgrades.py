"""Rewrites the configuration in an old Keras file so that tf-keras builds the model that the old Keras did."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt.errors import ModelError
from graphrt.loading.formats.keras_config import Config

_KERAS_1_NAMES = {
    "border_mode": "padding",
    "bias": "use_bias",
    "dim_ordering": "data_format",
    "filter_length": "kernel_size",
    "inner_activation": "recurrent_activation",
    "input_dtype": "dtype",
    "length": "size",
    "nb_filter": "filters",
    "p": "rate",
    "pool_length": "pool_size",
    "sigma": "stddev",
    "stride": "strides",
    "subsample": "strides",
    "subsample_length": "strides",
}
_ONLY_FOR_TRAINING = re.compile(r"(\w+_)?init|\w+_(regularizer|constraint)|dropout(_\w)?|consume_less")
_KEPT_FROM_CUDNN = (
    "name",
    "dtype",
    "batch_input_shape",
    "units",
    "return_sequences",
    "return_state",
    "go_backwards",
    "stateful",
)


def upgrade(config: Config, version: str) -> dict[str, Callable[..., Any]]:
    """In place. Gives the functions for layers that have become Lambdas, by name."""
    functions: dict[str, Callable[..., Any]] = {}
    # Stand-alone Keras ended at 2.3; tf.keras 1.15 calls itself 2.2.4-tf.
    is_standalone = bool(re.fullmatch(r"(1\.|2\.[0-3]\.)[\d.]*", version))
    for entry in _layers(config):
        if version.startswith("1."):
            _from_keras_1(entry)
        kind, options = entry["class_name"], entry["config"]
        if kind in ("CuDNNLSTM", "CuDNNGRU"):
            kept = {key: options[key] for key in _KEPT_FROM_CUDNN if key in options}
            gates = {"recurrent_activation": "sigmoid"} | ({"reset_after": True} if kind == "CuDNNGRU" else {})
            entry.update(class_name=kind.removeprefix("CuDNN"), config=kept | gates)
        elif kind == "UpSampling2D" and options.get("interpolation") == "bilinear" and is_standalone:
            functions[options["name"]] = functools.partial(_upsample_from_the_corner, dict(options))
            entry["class_name"] = "Lambda"
    return functions


def _layers(value: Any) -> Iterator[Config]:
    for key, item in value.items() if isinstance(value, dict) else ():
        for entry in item if isinstance(item, list) else [item]:
            if key in ("layers", "layer", "config") and isinstance(entry, dict):
                if "class_name" in entry and isinstance(entry.get("config"), dict):
                    yield entry
                yield from _layers(entry)


def _upsample_from_the_corner(options: Config, images: tf.Tensor) -> tf.Tensor:
    """Today's layer puts each pixel's centre half a pixel in."""
    is_first = options.get("data_format") == "channels_first"
    images = tf.transpose(images, [0, 2, 3, 1]) if is_first else images
    known = images.shape[1:3]
    size = (
        np.multiply(known.as_list(), options["size"])
        if known.is_fully_defined()
        else tf.shape(images)[1:3] * options["size"]
    )
    images = tf.compat.v1.image.resize_bilinear(images, size)
    return tf.transpose(images, [0, 3, 1, 2]) if is_first else images


def _from_keras_1(entry: Config) -> None:
    kind = entry["class_name"] = (
        entry["class_name"].replace("Deconvolution2D", "Conv2DTranspose").replace("Convolution", "Conv")
    )
    old = entry["config"]
    if kind == "Lambda":
        return
    if kind == "Merge" or old.pop("mode", 0) != 0:
        raise ModelError(
            f"The layer {old.get('name')!r} is a Merge, or a batch norm of mode 1 or 2, which Keras 2 dropped. Build "
            "the model with today's layers, and pass it with weights= this file."
        )
    new = {_KERAS_1_NAMES.get(key, key): value for key, value in old.items() if not _ONLY_FOR_TRAINING.fullmatch(key)}
    if kernel := [
        new.pop(key) for key in ("nb_row", "nb_col", "kernel_dim1", "kernel_dim2", "kernel_dim3") if key in new
    ]:
        new["kernel_size"] = kernel
    if "data_format" in new:
        new["data_format"] = "channels_first" if new["data_format"] == "th" else "channels_last"
    if kind == "Flatten":
        new["data_format"] = "channels_last"  # It moved no axis, whatever the ordering.
    if kind != "Embedding":
        width, steps = new.pop("input_dim", None), new.pop("input_length", None)
        if width and "batch_input_shape" not in new and kind in ("LSTM", "GRU", "SimpleRNN"):
            new["input_shape"] = (steps, width)
        if "output_dim" in new:
            new["units"] = new.pop("output_dim")
    if kind == "Conv2DTranspose":
        new.pop("output_shape", None)
    if kind == "ZeroPadding2D" and len(new["padding"]) == 4:
        new["padding"] = [new["padding"][:2], new["padding"][2:]]
    if kind not in ("InputLayer", "Embedding") and not new.get("dtype", "float").startswith("float"):
        del new["dtype"]
    entry["config"] = new
