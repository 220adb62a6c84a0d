"""Makes tf.compat.v1.layers, rnn_cell and tf-slim's batch norm work while tf.keras stays Keras 3."""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from graphrt._patching.patches import Patch
from graphrt._tf.support import private_api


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
        config.CONVERSION_RULES += (config.DoNotConvert("tf_keras"),)


@private_api("tf.compat.v1.layers")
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


@contextlib.contextmanager
def keras_wiring_bounded() -> Iterator[None]:
    """tf-keras goes over a model's layers until all their calls are made: for ever, if one can't be."""

    def bounded(reconstruct: Callable[..., Any]) -> Callable[..., Any]:
        return lambda config, *args, **kwargs: reconstruct(
            {**config, "layers": _LayersReadFinitely(config["layers"])}, *args, **kwargs
        )

    with private_api("Loading a Keras file"):
        from tf_keras.src.engine import functional

        patch = Patch(functional, "reconstruct_from_config", bounded)
    try:
        yield
    finally:
        patch.remove()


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


def keras_own_session() -> Any:
    """The Session that tf-keras made for itself, if any. get_session() hides it behind a default Session."""
    backend = sys.modules.get("tf_keras.src.backend")
    return getattr(getattr(backend, "_SESSION", None), "session", None)
