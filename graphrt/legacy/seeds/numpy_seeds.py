"""Where Keras drew an op's seed from NumPy, so that `np.random.seed` fixed it.

Stand-alone Keras did so for every initializer and for dropout; tf.keras for noise and for dropout inside RNNs.
"""

from __future__ import annotations

import contextvars
import copy
import math
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.ops import init_ops
from tf_keras.src import backend
from tf_keras.src.initializers import initializers_v1
from tf_keras.src.layers.regularization import dropout

from graphrt._patching import hooks
from graphrt.legacy.seeds import ledger
from graphrt.legacy.seeds.ledger import Function

_standalone = contextvars.ContextVar("standalone", default=False)
_INITIALIZERS = (
    init_ops.VarianceScaling, initializers_v1.RandomNormal, initializers_v1.RandomUniform,
    initializers_v1.TruncatedNormal,
)


def apply() -> None:
    hooks.after_import("graphrt.legacy.tf1.keras.layers", _mark_standalone_layers)
    for initializer in _INITIALIZERS:
        ledger.wrap_attribute(initializer, "__call__", _seeded_by_numpy)
    ledger.wrap_attribute(init_ops.Orthogonal, "__call__", _orthogonal_by_numpy)
    ledger.wrap_attribute(backend.RandomGenerator, "make_legacy_seed", _seed_of_layer)
    ledger.wrap_attribute(dropout.Dropout, "__init__", _left_to_the_graph)


def _draw() -> int:
    return int(np.random.randint(10**7))


def _mark_standalone_layers(layers: Any) -> None:
    def marked(method: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            token = _standalone.set(True)
            try:
                return method(*args, **kwargs)
            finally:
                _standalone.reset(token)

        return call

    for name in ("__call__", "add_weight"):
        ledger.wrap_attribute(layers.OldLayer, name, marked)


def _seeded_by_numpy(today: Function) -> Function:
    def initialize(self: Any, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        if _standalone.get() and self.seed is None:
            self = copy.copy(self)
            self.seed = _draw()
        return today(self, shape, dtype, partition_info)

    return initialize


def _orthogonal_by_numpy(today: Function) -> Function:
    def initialize(self: Any, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        if not _standalone.get():
            return today(self, shape, dtype, partition_info)
        if self.seed is not None:
            np.random.seed(self.seed)
        *inputs, outputs = sizes = [int(size) for size in shape]
        left, _, right = np.linalg.svd(np.random.normal(size=(math.prod(inputs), outputs)), full_matrices=False)
        basis = left if math.prod(inputs) >= outputs else right
        return tf.constant(self.gain * basis.reshape(sizes), dtype or self.dtype)

    return initialize


def _seed_of_layer(today: Function) -> Function:
    def make_legacy_seed(generator: Any) -> int | None:
        if tf.executing_eagerly_outside_functions():
            return today(generator)
        by_numpy = _standalone.get() or not getattr(generator, "_left_to_the_graph", False)
        return _draw() if generator._seed is None and by_numpy else generator._seed

    return make_legacy_seed


def _left_to_the_graph(construct: Function) -> Function:
    def __init__(layer: Any, *args: Any, **kwargs: Any) -> None:
        construct(layer, *args, **kwargs)
        layer._random_generator._left_to_the_graph = True

    return __init__
