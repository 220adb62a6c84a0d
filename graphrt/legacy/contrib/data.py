"""The tf.contrib.data functions that became arguments or methods of Dataset. Most are for Dataset.apply."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.data.util import nest

from graphrt.errors import InputError

Transformation = Callable[[Any], Any]


def batch_and_drop_remainder(batch_size: Any) -> Transformation:
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def padded_batch_and_drop_remainder(batch_size: Any, padded_shapes: Any, padding_values: Any = None) -> Transformation:
    return lambda dataset: dataset.padded_batch(batch_size, padded_shapes, padding_values, drop_remainder=True)


def sloppy_interleave(map_func: Any, cycle_length: Any, block_length: Any = 1) -> Any:
    return tf.data.experimental.parallel_interleave(map_func, cycle_length, block_length, sloppy=True)


def sliding_window_batch(window_size: Any, stride: Any = None, window_shift: Any = None,
                         window_stride: Any = 1) -> Transformation:
    if stride is not None and window_shift is not None:
        raise InputError("`stride` is the older name of `window_shift`; give only one of them.")
    shift = next(given for given in (stride, window_shift, 1) if given is not None)

    def stack(*parts: Any) -> Any:
        window = tf.data.Dataset.zip(parts[0] if len(parts) == 1 else parts)
        return window.batch(window_size, drop_remainder=True)

    return lambda dataset: dataset.window(window_size, shift, window_stride, drop_remainder=True).flat_map(stack)


def assert_element_shape(expected_shapes: Any) -> Transformation:
    def check(*parts: Any) -> Any:
        element = parts[0] if len(parts) == 1 else parts
        return nest.map_structure_up_to(element, tf.ensure_shape, element, expected_shapes)

    return lambda dataset: dataset.map(check)


def reduce_dataset(dataset: Any, reducer: Any) -> Any:
    """As in TensorFlow 1.15, the reducer's finalize_func is not applied."""
    return dataset.reduce(reducer.init_func(tf.constant(0, tf.int64)), reducer.reduce_func)


def read_batch_features(file_pattern: Any, batch_size: int, features: Any, reader: Any = tf.data.TFRecordDataset,
                        reader_args: Any = None, randomize_input: bool = True, num_epochs: int | None = None,
                        capacity: int = 10000) -> Any:
    return tf.data.make_one_shot_iterator(tf.data.experimental.make_batched_features_dataset(
        file_pattern, batch_size, features, reader=reader, reader_args=reader_args, shuffle=randomize_input,
        num_epochs=num_epochs, shuffle_buffer_size=capacity)).get_next()
