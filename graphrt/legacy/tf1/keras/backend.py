"""What tf.keras computed otherwise in 1.15: in its backend, in its cuDNN layers and with pictures."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType, SimpleNamespace

import tensorflow as tf
from tf_keras.src import backend

from graphrt._patching import lazy, names
from graphrt._patching.patches import patch


def restore(keras: ModuleType) -> None:
    patch(backend, "_internal_set_learning_phase", wrap=_held_by_its_graph)
    raw_ops = SimpleNamespace(  # Each release of tf-keras calls one of these.
        CudnnRNN=lambda **given: _whole_rows(**given)[:4], CudnnRNNV2=_whole_rows, CudnnRNNV3=_cudnn_rnn
    )
    with_any_device = lazy.LazyModule("tf", lambda name: raw_ops if name == "raw_ops" else getattr(tf.compat.v2, name))
    for layer in ("cudnn_gru", "cudnn_lstm"):
        patch(f"tf_keras.src.layers.rnn.{layer}", "tf", with_any_device, why="cuDNN's kernel needs a GPU.")
    for name in ("apply_affine_transform", "apply_brightness_shift"):
        why = "Today's shifts, turns and shears a picture along other axes, and scales its brightness otherwise."
        for module in ("tf_keras.src.preprocessing.image", keras.preprocessing.image):
            patch(module, name, _of_keras_preprocessing(name), why=why)


def _held_by_its_graph(set_phase: Callable[[object, object], None]) -> Callable[[object, object], None]:
    """Keras holds the learning phase weakly, and a graph does not hold an op that was deferred in a loop."""

    def set_and_hold(graph: object, value: object) -> None:
        set_phase(graph, value)
        if isinstance(graph, tf.Graph) and tf.is_tensor(value):
            graph._keras_learning_phase = value

    return set_and_hold


def _cudnn_rnn(**arguments: object) -> tuple[tf.Tensor, ...]:
    if tf.config.list_physical_devices("GPU"):
        return tuple(tf.raw_ops.CudnnRNNV3(**arguments))
    with tf.device(None):
        return *names.load("graphrt.legacy.contrib.cudnn:run")(**arguments), None


def _whole_rows(**arguments: object) -> tuple[tf.Tensor, ...]:
    steps, batch = tf.unstack(tf.shape(arguments["input"])[:2])
    return _cudnn_rnn(sequence_lengths=tf.fill([batch], steps), **arguments)


def _of_keras_preprocessing(name: str) -> Callable[..., object]:
    def call(*args: object, **kwargs: object) -> object:
        if name == "apply_brightness_shift":
            args = args[:2]  # tf-keras adds `scale`.
        return names.load(f"keras_preprocessing.image:{name}")(*args, **kwargs)

    return call
