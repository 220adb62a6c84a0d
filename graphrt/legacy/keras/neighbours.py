"""What Keras expects of tensors, and what other libraries expect of its objects."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType

import tensorflow as tf

from graphrt._patching.patches import patch


def restore(keras: ModuleType) -> None:
    patch(tf.Tensor, "__len__", property(_length), why="keras-rl asks hasattr(model.output, '__len__').")
    patch(tf.Tensor, "__eq__", wrap=_by_identity)
    patch("keras.wrappers.scikit_learn:BaseWrapper", "__sklearn_tags__", _tags)


def _by_identity(compare: Callable[[tf.Tensor, object], object]) -> Callable[[tf.Tensor, object], object]:
    """Keras searches lists for each tensor of a model, and today's == takes long to say that it compares identity."""
    tensor_class = tf.Tensor
    return lambda tensor, other: compare(tensor, other) if tensor_class._USE_EQUALITY else tensor is other


class _NoLength(AttributeError, TypeError):
    """hasattr() takes it for the one, and callers of len() expect the other."""


def _length(tensor: tf.Tensor) -> Callable[[], int]:
    """Until TensorFlow 1.14 a tensor had no __len__, by which libraries tell one output from a list of them."""
    if hasattr(tensor, "_keras_history"):
        raise _NoLength(f"{tensor.name} is one tensor in a graph, so it has no len(). Use its shape.")
    return super(tf.Tensor, tensor).__len__  # type: ignore[no-any-return]


def _tags(wrapper: object) -> object:
    """scikit-learn 1.6 asks every estimator for its tags."""
    from sklearn.utils import Tags, TargetTags

    # Without a type, as then: cross-validation of a KerasClassifier was not stratified.
    return Tags(estimator_type=None, target_tags=TargetTags(required=False))
