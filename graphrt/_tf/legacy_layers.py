"""Makes tf.compat.v1.layers, rnn_cell and tf-slim's batch norm work while tf.keras stays Keras 3."""

from __future__ import annotations

import importlib
import sys


def repair_slim() -> None:
    """TensorFlow looks for batch norm in `tf_keras.legacy_tf_layers`, which has moved under `tf_keras.src`."""
    for name in ("legacy_tf_layers", "legacy_tf_layers.normalization"):
        sys.modules.setdefault(f"tf_keras.{name}", importlib.import_module(f"tf_keras.src.{name}"))
