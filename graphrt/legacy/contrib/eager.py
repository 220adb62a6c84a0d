"""The classes of tf.contrib.eager ("tfe") that did not move into TensorFlow."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import summary_ops_v2

from graphrt.legacy.contrib.tensors import Tensor


def _needs_eager(name: str) -> None:
    if not tf.executing_eagerly():
        raise RuntimeError(f"tf.contrib.eager.{name} needs eager execution: call tf.enable_eager_execution() first.")


class Iterator:
    def __init__(self, dataset: Any) -> None:
        _needs_eager("Iterator")
        self._elements = iter(dataset)
        self.output_types = tf.data.get_output_types(dataset)
        self.output_shapes = tf.data.get_output_shapes(dataset)

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        return next(self._elements)

    next = __next__

    def get_next(self, name: str | None = None) -> Any:
        """Raises OutOfRangeError at the end."""
        return self._elements.get_next()


class Network(tf.layers.Layer):
    """A model made of the layers given to track_layer. Subclasses define call()."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name=name)
        self._tracked: list[Any] = []

    @property
    def layers(self) -> list[Any]:
        return list(self._tracked)

    @property
    def trainable_weights(self) -> list[Any]:
        return [weight for layer in self._tracked for weight in layer.trainable_weights]

    @property
    def non_trainable_weights(self) -> list[Any]:
        return [weight for layer in self._tracked for weight in layer.non_trainable_weights]

    @property
    def losses(self) -> list[Any]:
        return [loss for layer in self._tracked for loss in layer.losses]

    def track_layer(self, layer: Any) -> Any:
        if not isinstance(layer, tf.layers.Layer):
            raise TypeError(f"A Network tracks layers from tf.layers, not {layer!r}. For Keras's, use tf.keras.Model.")
        if layer not in self._tracked:
            self._tracked.append(layer)
        return layer

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not self.built:  # Numbers the layers' scopes in the order of tracking, whichever is called first.
            self._set_scope(kwargs.get("scope"))
            with tf.variable_scope(self._scope, auxiliary_name_scope=False):
                for layer in self._tracked:
                    layer._set_scope(None)
        return super().__call__(*args, **kwargs)


class Saver:
    """tf.train.Saver without the session argument."""

    def __init__(self, var_list: Any) -> None:
        _needs_eager("Saver")
        self._saver = tf.train.Saver(var_list)

    def save(self, file_prefix: str, global_step: Any = None) -> Any:
        return self._saver.save(None, file_prefix, global_step, write_meta_graph=False)

    def restore(self, file_prefix: str) -> None:
        self._saver.restore(None, file_prefix)


def get_optimizer_variables(optimizer: Any) -> Any:
    return optimizer.variables()


def list_devices() -> list[str]:
    return [f"/job:localhost/replica:0/task:0{device.name}" for device in tf.config.list_logical_devices()]


class Mean:
    """Call it with values; result() is their mean so far."""

    def __init__(self, name: str | None = None, dtype: Any = tf.float64) -> None:
        _needs_eager(f"metrics.{type(self).__name__}")
        self.name, self.dtype = name or type(self).__name__, dtype
        self.numer, self.denom = self.variables = [tf.Variable(0, False, dtype=dtype) for _ in range(2)]

    def __call__(self, values: Tensor, weights: Tensor = None) -> Any:
        numbers = tf.cast(values, self.dtype)
        shares = tf.ones_like(numbers) if weights is None else tf.cast(weights, self.dtype)
        self.numer.assign_add(tf.reduce_sum(numbers * shares))
        self.denom.assign_add(tf.reduce_sum(shares))
        return tf.reduce_sum(values) if weights is None else (tf.convert_to_tensor(numbers * shares), shares)

    def init_variables(self) -> None:
        for total in self.variables:
            total.assign(0)

    def result(self, write_summary: bool = True) -> Tensor:
        mean = self.numer / self.denom
        if write_summary:
            summary_ops_v2.scalar(self.name, mean)
        return mean


class Accuracy(Mean):
    def __call__(self, labels: Tensor, predictions: Tensor, weights: Tensor = None) -> Any:  # type: ignore[override]
        tf.assert_equal(tf.shape(labels), tf.shape(predictions), message="labels and predictions differ in shape.")
        super().__call__(tf.cast(tf.equal(labels, predictions), self.dtype), weights)
        return (labels, predictions) if weights is None else (labels, predictions, weights)
