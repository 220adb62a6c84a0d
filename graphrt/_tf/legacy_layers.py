"""Makes tf.compat.v1.layers, rnn_cell and tf-slim's batch norm work while tf.keras stays Keras 3."""

from __future__ import annotations

import contextlib
import importlib
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from graphrt._patching.patches import patch
from graphrt._tf.support import private_api

_KERAS_BACKENDS = ("tf_keras.src.backend", "keras.backend.tensorflow_backend")


@private_api("tf-slim")
def repair_slim() -> None:
    """TensorFlow looks for batch norm in `tf_keras.legacy_tf_layers`, which has moved under `tf_keras.src`."""
    for name in ("legacy_tf_layers", "legacy_tf_layers.normalization"):
        sys.modules.setdefault(f"tf_keras.{name}", importlib.import_module(f"tf_keras.src.{name}"))
    _keep_autograph_off_keras()


def _keep_autograph_off_keras() -> None:
    """TensorFlow 2.16 takes tf-keras for the user's code and rewrites its layers, slowly and with warnings."""
    from tensorflow.python.autograph.core import config

    if not any(rule.matches("tf_keras") for rule in config.CONVERSION_RULES):
        rules = (*config.CONVERSION_RULES, config.DoNotConvert("tf_keras"))
        patch(config, "CONVERSION_RULES", rules, why="AutoGraph would rewrite tf-keras's layers.")


@private_api("tf.compat.v1.layers")
def repair_layers() -> None:
    """Fill in the two modules that otherwise only raise "not available with Keras 3"."""
    import tensorflow as tf
    import tensorflow.compat.v1 as v1

    repair_slim()
    # TensorFlow makes this module once for each path to it, and `v1 = tf.compat.v1` may hold any of them.
    copies = [module for name, module in list(sys.modules.items()) if re.fullmatch(r"tensorflow\..*compat\.v1", name)]
    for api in (tf.compat.v1, v1, *copies):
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


@contextlib.contextmanager
def keras_wiring_bounded() -> Iterator[None]:
    """tf-keras goes over a model's layers until all their calls are made: for ever, if one can't be."""

    def bounded(reconstruct: Callable[..., Any]) -> Callable[..., Any]:
        return lambda config, *args, **kwargs: reconstruct(
            {**config, "layers": _LayersReadFinitely(config["layers"])}, *args, **kwargs
        )

    with private_api("Loading a Keras file"):
        from tf_keras.src.engine import functional

        bound = patch(functional, "reconstruct_from_config", wrap=bounded, why="A miswired file would hang tf-keras.")
    with bound:
        yield


class _LayersReadFinitely(list):
    def __init__(self, layers: list[dict[str, Any]]) -> None:
        super().__init__(layers)
        # One pass makes the layers, and each later one makes a call at least.
        self._passes_left = 2 + sum(len(layer["inbound_nodes"]) for layer in layers)

    def __iter__(self) -> Iterator[Any]:
        self._passes_left -= 1
        if self._passes_left < 0:
            raise RuntimeError("A layer takes a result that no other layer makes.")
        return super().__iter__()


def in_todays_layout(layer: Any, arrays: list[Any], version: str) -> list[Any]:
    """A tf-keras layer's arrays from a file of Keras 1, or of a cuDNN layer. Others come back as they are."""
    with private_api("Loading a Keras file"):
        from tf_keras.src.saving.legacy.hdf5_format import preprocess_weights_for_loading

    try:
        return preprocess_weights_for_loading(layer, list(arrays), "1" if version.startswith("1") else version)
    except (ValueError, IndexError):  # They are another layer's, which the caller finds and explains.
        return arrays


def keras_own_sessions() -> list[Any]:
    """The Sessions that tf-keras and Keras 2.2 made for themselves, which a default Session hides."""
    tf_keras, keras = (getattr(sys.modules.get(name), "_SESSION", None) for name in _KERAS_BACKENDS)
    return [getattr(tf_keras, "session", None), keras]
