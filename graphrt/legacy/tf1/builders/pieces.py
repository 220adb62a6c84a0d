"""Single functions and methods of TensorFlow 1.15, from modules that hold state and so cannot run whole.

They compute tf.keras's losses, metrics, activations and arithmetic, among others. Any other name in them means today's.
"""

from __future__ import annotations

import functools
import operator
from types import FunctionType, ModuleType

from graphrt._patching import hooks
from graphrt.legacy.tf1.builders import routing, source

_BACKEND = """
    dot batch_dot transpose gather max min sum prod cumsum cumprod var std mean any all argmax argmin square abs sqrt
    exp log logsumexp round sign pow clip normalize_batch_in_training batch_normalization concatenate resize_images
    resize_volumes repeat_elements repeat arange tile flatten batch_flatten temporal_padding spatial_2d_padding
    spatial_3d_padding one_hot reverse switch relu elu softmax softplus softsign sigmoid hard_sigmoid tanh
    categorical_crossentropy sparse_categorical_crossentropy binary_crossentropy dropout l2_normalize in_top_k
    conv1d conv2d conv2d_transpose separable_conv1d separable_conv2d depthwise_conv2d conv3d conv3d_transpose pool2d
    pool3d local_conv bias_add random_normal random_uniform random_binomial truncated_normal ctc_label_dense_to_sparse
    ctc_batch_cost ctc_decode
"""
_LOSSES = """
    Loss.__call__ LossFunctionWrapper.call mean_squared_error mean_absolute_error mean_absolute_percentage_error
    mean_squared_logarithmic_error squared_hinge hinge categorical_hinge huber log_cosh categorical_crossentropy
    sparse_categorical_crossentropy binary_crossentropy kl_divergence poisson cosine_similarity
"""
_ACCURACIES = """
    binary_accuracy categorical_accuracy sparse_categorical_accuracy top_k_categorical_accuracy
    sparse_top_k_categorical_accuracy
"""
_ACTIVATIONS = "softmax elu selu softplus softsign relu tanh sigmoid exponential hard_sigmoid"
_PYTHON = "tensorflow.python"
# Today's module: that of 1.15, under tensorflow.python, and what is taken from it.
TAKEN = {
    "tf_keras.src.activations": ("keras.activations", _ACTIVATIONS),
    "tf_keras.src.backend": ("keras.backend", _BACKEND),
    "tf_keras.src.losses": ("keras.losses", _LOSSES),
    "tf_keras.src.metrics.accuracy_metrics": ("keras.metrics", _ACCURACIES),
    "tf_keras.src.regularizers": ("keras.regularizers", "L1.__call__ L2.__call__ L1L2.__call__"),
    "tf_keras.src.utils.losses_utils": ("keras.utils.losses_utils", "compute_weighted_loss"),
    f"{_PYTHON}.feature_column.feature_column_v2": (
        "feature_column.feature_column_v2", "IdentityCategoricalColumn._transform_input_tensor"),
    f"{_PYTHON}.ops.ragged.ragged_string_ops": ("ops.ragged.ragged_string_ops", "strings_split_v1"),
}
_OLD_NAMES = {
    "huber": "huber_loss", "log_cosh": "logcosh", "kl_divergence": "kullback_leibler_divergence",
    "cosine_similarity": "cosine_proximity", "L1.__call__": "L1L2.__call__", "L2.__call__": "L1L2.__call__",
}


def install() -> None:
    for module in TAKEN:
        hooks.after_import(module, _route)


def _route(today: ModuleType) -> None:
    for name in TAKEN[today.__name__][1].split():
        routing.route(operator.attrgetter(name)(today), functools.partial(old_function, today, name))


def old_function(today: ModuleType, name: str) -> FunctionType:
    return source.definition(TAKEN[today.__name__][0], _OLD_NAMES.get(name, name), today)
