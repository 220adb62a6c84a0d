"""Where Keras drew an op's seed from NumPy, so that `np.random.seed` fixed it.

tf.keras did so for noise and for dropout inside RNNs.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tf_keras.src import backend
from tf_keras.src.layers.regularization import dropout

from graphrt.legacy.tf1.builders import ledger
from graphrt.legacy.tf1.builders.ledger import Function


def apply() -> None:
    ledger.wrap_attribute(backend.RandomGenerator, "make_legacy_seed", _seed_of_layer)
    ledger.wrap_attribute(dropout.Dropout, "__init__", _left_to_the_graph)


def _draw() -> int:
    return int(np.random.randint(10**7))


def _seed_of_layer(today: Function) -> Function:
    def make_legacy_seed(generator: Any) -> int | None:
        if tf.executing_eagerly_outside_functions():
            return today(generator)
        by_numpy = not getattr(generator, "_left_to_the_graph", False)
        return _draw() if generator._seed is None and by_numpy else generator._seed

    return make_legacy_seed


def _left_to_the_graph(construct: Function) -> Function:
    def __init__(layer: Any, *args: Any, **kwargs: Any) -> None:
        construct(layer, *args, **kwargs)
        layer._random_generator._left_to_the_graph = True

    return __init__
