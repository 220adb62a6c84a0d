"""Makes tensorflow.python's layers and cells the very classes of tf.layers and tf.nn.rnn_cell.

TensorFlow keeps a stale copy of each, which fails isinstance checks and lacks batch norm.
"""

from __future__ import annotations

import importlib
import inspect

from graphrt._patching.patches import patch

_CELLS = ("tf_keras.src.layers.rnn.legacy_cells", "tf_keras.src.layers.rnn.legacy_cell_wrappers")
_LAYER_MODULES = ("base", "convolutional", "core", "pooling")


def restore() -> None:
    for name in _LAYER_MODULES:
        for stale in (name, "layers"):
            _refresh(f"tensorflow.python.layers.{stale}", f"tf_keras.src.legacy_tf_layers.{name}")
    for stale in ("rnn_cell", "rnn_cell_impl"):
        for current in _CELLS:
            _refresh(f"tensorflow.python.ops.{stale}", current)


def _refresh(stale_name: str, current_name: str) -> None:
    module = importlib.import_module(stale_name)
    stale = vars(module)
    for name, value in vars(importlib.import_module(current_name)).items():
        if inspect.isclass(value) or inspect.isfunction(value):
            is_cell_helper = name.startswith("_") and value.__module__ in _CELLS
            if "python.keras" in getattr(stale.get(name), "__module__", "") or (is_cell_helper and name not in stale):
                patch(module, name, value, why="TensorFlow's own copy is stale.")
