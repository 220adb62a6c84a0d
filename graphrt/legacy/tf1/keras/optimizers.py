"""Stand-alone Keras's optimizers. tf-keras still has their arithmetic, under other names and defaults."""

from __future__ import annotations

from typing import Any

from tf_keras.src import optimizers
from tf_keras.src.optimizers import optimizer_v1
from tf_keras.src.saving.legacy import serialization

from graphrt.legacy.tf1.keras import arguments

__all__ = [
    "SGD", "Adadelta", "Adagrad", "Adam", "Adamax", "Nadam", "Optimizer", "RMSprop", "adadelta", "adagrad", "adam",
    "adamax", "deserialize", "get", "nadam", "rmsprop", "sgd",
]

Optimizer = optimizer_v1.Optimizer


def _standalone(today: Any) -> Any:
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        # Keras 2.3 and tf.keras say learning_rate, in programs and in saved files, and tf.keras saves a name.
        kwargs.pop("name", None)
        today.__init__(self, *args, **arguments.renamed(kwargs, {"learning_rate": "lr"}))

    return type(today.__name__, (today,), {
        "__module__": "keras.optimizers",
        "__init__": __init__,
        "get_updates": arguments.legacy_get_updates_support(today.get_updates),
        "learning_rate": property(lambda self: self.lr),
    })


SGD = sgd = _standalone(optimizer_v1.SGD)
RMSprop = rmsprop = _standalone(optimizer_v1.RMSprop)
Adagrad = adagrad = _standalone(optimizer_v1.Adagrad)
Adadelta = adadelta = _standalone(optimizer_v1.Adadelta)
Adam = adam = _standalone(optimizer_v1.Adam)
Adamax = adamax = _standalone(optimizer_v1.Adamax)
Nadam = nadam = _standalone(optimizer_v1.Nadam)
_BY_NAME = {kind.__name__.lower(): kind for kind in (SGD, RMSprop, Adagrad, Adadelta, Adam, Adamax, Nadam)}


def deserialize(config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Any:
    name = config["class_name"]
    known = {name: _BY_NAME[name.lower()]} if name.lower() in _BY_NAME else {}
    return serialization.deserialize_keras_object(config, known, custom_objects, "optimizer")


def get(identifier: Any) -> Any:
    if isinstance(identifier, str):
        identifier = {"class_name": identifier, "config": {}}
    return deserialize(identifier) if isinstance(identifier, dict) else optimizers.get(identifier)
