"""Makes tf.compat.v1.layers, rnn_cell and tf-slim's batch norm work while tf.keras stays Keras 3."""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Iterator
from typing import Any


def repair_slim() -> None:
    """TensorFlow looks for batch norm in `tf_keras.legacy_tf_layers`, which has moved under `tf_keras.src`."""
    for name in ("legacy_tf_layers", "legacy_tf_layers.normalization"):
        sys.modules.setdefault(f"tf_keras.{name}", importlib.import_module(f"tf_keras.src.{name}"))


def repair_layers() -> None:
    """Fill in the two modules that otherwise only raise "not available with Keras 3"."""
    import tensorflow as tf
    import tensorflow.compat.v1 as v1

    repair_slim()
    for api in (tf.compat.v1, v1):
        for stand_in, name in ((api.layers, "layers"), (api.nn.rnn_cell, "rnn_cell")):
            if type(stand_in).__name__ == "KerasLazyLoader":
                real = importlib.import_module(f"tf_keras.api._v1.keras.__internal__.legacy.{name}")
                vars(stand_in).update({key: value for key, value in vars(real).items() if not key.startswith("_")})


@contextlib.contextmanager
def keras_classes_kept() -> Iterator[None]:
    """tf-keras rebases its classes for the mode in which a layer is made, which breaks models made in the other."""
    layers = sys.modules.get("tf_keras.src.engine.base_layer")
    bases, pending = {}, [layers.Layer] if layers else []
    while pending:
        cls = pending.pop()
        bases[cls] = cls.__bases__
        pending += cls.__subclasses__()
    try:
        yield
    finally:
        # Parents first: a class can only take bases whose own order is already right.
        for cls in sorted(bases, key=lambda cls: len(cls.__mro__)):
            if cls.__bases__ != bases[cls]:
                cls.__bases__ = bases[cls]


def keras_own_session() -> Any:
    """The Session that tf-keras made for itself, if any. get_session() hides it behind a default Session."""
    backend = sys.modules.get("tf_keras.src.backend")
    return getattr(getattr(backend, "_SESSION", None), "session", None)
