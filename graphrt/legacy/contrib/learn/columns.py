"""Contrib's column for plain numbers. Its other columns have successors in tf.feature_column."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Nest, Tensor


class RealValuedColumn(NamedTuple):
    column_name: str
    dimension: int = 1
    default_value: Any = None  # Only for parsing tf.Example records, which these columns do not offer.
    dtype: Any = tf.float32
    normalizer: Any = None

    def read(self, features: Nest) -> Tensor:
        """[batch, dimension]. Features that are not a dict go by the name ""."""
        named = features if isinstance(features, dict) else {"": features}
        if self.column_name not in named:
            raise InputError(f"There is no feature {self.column_name!r} among {sorted(named)}.")
        values = tf.cast((self.normalizer or tf.identity)(named[self.column_name]), tf.float32)
        return tf.reshape(values, [tf.shape(values)[0], self.dimension])


def infer_real_valued_columns(features: Any) -> list[RealValuedColumn]:
    """A column for an array or tensor of examples, or for each in a dict."""
    named = features if isinstance(features, dict) else {"": features}
    shapes = {name: value.shape.as_list() if tf.is_tensor(value) else np.shape(value) for name, value in named.items()}
    return [RealValuedColumn(name, int(np.prod(shape[1:]))) for name, shape in shapes.items()]


def infer_real_valued_columns_from_input(x: Any) -> list[RealValuedColumn]:
    return infer_real_valued_columns(x)


def infer_real_valued_columns_from_input_fn(input_fn: Any) -> list[RealValuedColumn]:
    with tf.Graph().as_default():
        return infer_real_valued_columns(input_fn()[0])
