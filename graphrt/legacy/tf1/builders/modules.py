"""Which of TensorFlow 1.15's modules run, and whose place each takes. Names are under tensorflow.python.ops."""

from __future__ import annotations

OPS = "tensorflow.python.ops"

_SAME_NAME = """
    array_ops candidate_sampling_ops check_ops clip_ops confusion_matrix ctc_ops embedding_ops functional_ops
    gradient_checker_v2 histogram_ops image_ops_impl linalg_ops linalg.linalg_impl losses.losses_impl losses.util
    manip_ops map_fn math_ops metrics_impl nn_impl nn_ops numerics parsing_ops random_ops rnn sets_impl sort_ops
    sparse_ops special_math_ops stateless_random_ops string_ops signal.dct_ops signal.fft_ops signal.mel_ops
    signal.mfcc_ops signal.reconstruction_ops signal.shape_ops signal.spectral_ops signal.window_ops
    weights_broadcast_ops
"""
_GRADIENTS = """
    array_grad data_flow_grad image_grad linalg_grad manip_grad math_grad nn_grad random_grad sparse_grad
    tensor_array_grad
"""

# Today's module, and the one of 1.15 that had its functions.
BUILDERS = {
    **{name: name for name in _SAME_NAME.split()},
    "array_ops_stack": "array_ops",
    "bincount_ops": "math_ops",
    "nn_impl_distribute": "nn_impl",
    "random_crop_ops": "random_ops",
    "tensor_getitem_override": "array_ops",
}
GRADIENTS = {**BUILDERS, **{name: name for name in _GRADIENTS.split()}, "nn_fused_batch_norm_grad": "nn_grad"}
# The last are helpers that only the others call.
OLD = frozenset({*GRADIENTS.values(), "linalg_ops_impl", "signal.util_ops"})

# Not in the API, but today's classes and operators build through them.
INNER_FUNCTIONS = frozenset({
    "_slice_helper", "broadcast_weights", "assert_broadcastable", "remove_squeezable_dimensions", "shape_internal",
    "size_internal", "rank_internal", "_embedding_lookup_and_transform",
})
_BINARY = "add sub mul div truediv floordiv mod pow matmul and or xor"
OPERATORS = [f"__{side}{name}__" for side in ("", "r") for name in _BINARY.split()]
