"""What tf.keras computed otherwise in 1.15: in its backend, in its cuDNN layers and with pictures."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType, SimpleNamespace

import tensorflow as tf
from tf_keras.src import backend

from graphrt._patching import lazy, names
from graphrt._patching.patches import patch


def restore(keras: ModuleType) -> None:
    patch(keras.backend, "batch_dot", batch_dot)
    patch(keras.backend, "softmax", softmax)
    patch(keras.backend, "ctc_decode", ctc_decode)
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


def softmax(x: tf.Tensor, axis: int = -1) -> tf.Tensor:
    """A vector is allowed."""
    return tf.nn.softmax(x, axis)


def ctc_decode(
    y_pred: tf.Tensor, input_length: tf.Tensor, greedy: bool = True, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """A path is padded to the longest of its batch, not to the number of time steps."""
    scores = tf.log(tf.transpose(y_pred, [1, 0, 2]) + backend.epsilon())
    lengths = tf.cast(input_length, tf.int32)
    if greedy:
        paths, log_probability = tf.nn.ctc_greedy_decoder(scores, lengths)
    else:
        paths, log_probability = tf.nn.ctc_beam_search_decoder(scores, lengths, beam_width, top_paths)
    return [tf.sparse_to_dense(path.indices, path.dense_shape, path.values, -1) for path in paths], log_probability


def batch_dot(x: tf.Tensor, y: tf.Tensor, axes: int | tuple[int, int] | None = None) -> tf.Tensor:
    """Every axis before the last two is a batch axis, which capsule networks rely on. Later only the first was."""
    x_rank, y_rank = backend.ndim(x), backend.ndim(y)
    if axes is None:
        axes = (x_rank - 1, y_rank - 2)
    x_axis, y_axis = (axes, axes) if isinstance(axes, int) else axes
    rank = max(x_rank, y_rank)
    if rank == 2:
        same = x_axis == y_axis
        return tf.reduce_sum(x * y if same else tf.transpose(x, [1, 0]) * y, y_axis)[:, None]
    x, y = x[(..., *[None] * (rank - x_rank))], y[(..., *[None] * (rank - y_rank))]
    product = tf.matmul(x, y, adjoint_a=x_axis != rank - 1, adjoint_b=y_axis == rank - 1)
    if x_rank != y_rank:
        first = x_rank + y_rank - 3 if x_rank > y_rank else x_rank - 1
        product = tf.squeeze(product, list(range(first, first + abs(x_rank - y_rank))))
    return product[:, None] if backend.ndim(product) == 1 else product
