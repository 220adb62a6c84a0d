"""Weights for a Keras model from a Keras 2 .h5 file or a list, without touching the model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from graphrt._files import require_real_content
from graphrt._tf.legacy_layers import in_todays_layout
from graphrt.errors import ModelError

Assignments = list[tuple[Any, np.ndarray]]


def text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def is_keras_2_file(path: Any) -> bool:
    if not (isinstance(path, Path) and path.is_file() and require_real_content(path) and h5py.is_hdf5(path)):
        return False
    with open_h5(path) as file:
        return bool(_names(file.get("model_weights", file), "layer_names"))


def open_h5(path: Path) -> h5py.File:
    try:
        return h5py.File(path, "r", locking=False)  # A lock would fail on a read-only or busy file.
    except OSError as error:
        raise ModelError(
            f"Expected a Keras .h5 file at {path}, found one that is cut short or of another kind "
            f"({error}). Copy it again."
        ) from error


def _names(group: h5py.Group, key: str) -> list[str]:
    """Keras splits a long list over key0, key1, ..."""
    chunks = [key] if key in group.attrs else []
    while f"{key}{len(chunks)}" in group.attrs:
        chunks.append(f"{key}{len(chunks)}")
    return [text(name) for chunk in chunks for name in group.attrs[chunk]]


def from_h5(model: Any, path: Path, same_file: bool) -> Assignments:
    """By name for the file's own model. Otherwise by order, as load_weights does, since auto-made names differ."""
    with open_h5(path) as file:
        root = file.get("model_weights", file)
        stored = {
            name: [np.asarray(root[name][weight]) for weight in _names(root[name], "weight_names")]
            for name in _names(root, "layer_names")
        }
        version, backend = (
            text(root.attrs.get(key, default)) for key, default in (("keras_version", "1"), ("backend", ""))
        )
    stored = {name: arrays for name, arrays in stored.items() if arrays}
    layers = [layer for layer in model.layers if layer.weights]
    has_gaps = any(getattr(layer, "graphrt_gap", None) for layer in model.layers)
    if same_file or (has_gaps and len(layers) != len(stored)):
        pairs = [(layer, stored[layer.name]) for layer in layers if layer.name in stored]
    elif len(layers) == len(stored):
        pairs = list(zip(layers, stored.values(), strict=True))
    else:
        raise ModelError(
            f"Expected weights for {len(layers)} layers in {path}, found {len(stored)} "
            f"({', '.join(stored)}). Use the file that was saved from this model."
        )
    assignments: Assignments = []
    for layer, arrays in pairs:
        variables = layer.trainable_weights + layer.non_trainable_weights
        parts = _parts(layer)
        if type(layer).__module__.startswith("tf_keras") and not any(
            getattr(part, "graphrt_gap", None) for part in parts
        ):
            arrays = in_todays_layout(layer, arrays, version)
        # Theano convolves, where TensorFlow correlates.
        flipped = {id(kernel) for part in parts for kernel in _kernels(part)} if backend == "theano" else set()
        if len(variables) == len(arrays):
            assignments += [
                (variable, np.flip(array, tuple(range(array.ndim - 2))) if id(variable) in flipped else array)
                for variable, array in zip(variables, arrays, strict=True)
            ]
        elif not same_file:  # In its own file, a nested model with a gap; reported if the output needs it.
            raise ModelError(
                f"Expected {len(variables)} arrays for the layer {layer.name} in {path}, found "
                f"{len(arrays)}. The file belongs to another model."
            )
    return assignments


def _parts(layer: Any) -> list[Any]:
    wrapped = [getattr(layer, name) for name in ("layer", "forward_layer", "backward_layer") if hasattr(layer, name)]
    return [layer, *(part for inner in [*getattr(layer, "layers", ()), *wrapped] for part in _parts(inner))]


def _kernels(layer: Any) -> list[Any]:
    count = {"Conv1D": 1, "Conv2D": 1, "Conv3D": 1, "Conv2DTranspose": 1, "ConvLSTM2D": 2}.get(type(layer).__name__, 0)
    return layer.weights[:count] if count else []


def from_list(model: Any, arrays: Any) -> Assignments:
    if not isinstance(arrays, list | tuple | np.ndarray) or len(arrays) != len(model.weights):
        found = f"{len(arrays)} arrays" if isinstance(arrays, list | tuple) else repr(arrays)
        raise ModelError(
            f"Expected weights= to be a Keras weights file or the {len(model.weights)} arrays of "
            f"get_weights(), found {found}."
        )
    return list(zip(model.weights, arrays, strict=True))
