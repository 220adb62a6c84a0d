"""Convolution and pooling with the channels first, on a CPU whose kernels take them last only."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING

from graphrt._patching import hooks
from graphrt._patching.patches import patch

if TYPE_CHECKING:
    from tensorflow import Tensor

_OPS = """
    avg_pool avg_pool3d conv2d conv2d_backprop_input conv3d conv3d_backprop_input_v2 depthwise_conv2d_native
    depthwise_conv2d_native_backprop_input max_pool max_pool3d max_pool_v2
"""
_PICTURES = ("input", "value", "out_backprop")
_ONE_FOR_EACH_AXIS = ("dilations", "input_sizes", "ksize", "strides")


def install() -> None:
    hooks.after_import("tensorflow.python.ops.gen_nn_ops", _restore)


def _restore(ops: ModuleType) -> None:
    for name in _OPS.split():
        patch(ops, name, wrap=_transposing_on_a_cpu)


def _transposing_on_a_cpu(build: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """With no GPU, an op whose channels come first runs between two transposes."""
    signature = functools.cache(lambda: inspect.signature(build))

    def build_for_any_layout(*args: object, **kwargs: object) -> Tensor:
        if not any(isinstance(one, str | bytes) and one[:2] in ("NC", b"NC") for one in (*args, *kwargs.values())):
            return build(*args, **kwargs)
        arguments = signature().bind(*args, **kwargs).arguments
        if arguments.get("data_format") not in ("NCHW", "NCDHW", b"NCHW", b"NCDHW") or _has_gpu():
            return build(*args, **kwargs)
        return _transposed(build, dict(arguments))

    return build_for_any_layout


def _has_gpu() -> bool:
    import tensorflow as tf

    return bool(tf.config.list_physical_devices("GPU"))


def _transposed(build: Callable[..., Tensor], arguments: dict[str, object]) -> Tensor:
    import tensorflow as tf

    from graphrt.legacy.tf1.builders import ledger

    rank = len(arguments["data_format"])  # type: ignore[arg-type]
    last, first = [0, *range(2, rank), 1], [0, rank - 1, *range(1, rank - 1)]
    name = arguments.pop("name", None) or _op_type(build.__name__)
    tensors = sum(not tf.is_tensor(arguments[key]) for key in (*_PICTURES, "filter", "input_sizes") if key in arguments)
    with ledger.counted_as(1 + tensors):
        for key, value in arguments.items():
            if key in _PICTURES:
                arguments[key] = tf.raw_ops.Transpose(x=value, perm=last)
            elif key in _ONE_FOR_EACH_AXIS and value is not None:
                arguments[key] = tf.gather(value, last) if tf.is_tensor(value) else [value[axis] for axis in last]  # type: ignore[index]
            elif key == "explicit_paddings" and value:
                arguments[key] = [value[2 * axis + side] for axis in last for side in (0, 1)]  # type: ignore[index]
        arguments["data_format"] = "NHWC" if rank == 4 else "NDHWC"
        # The name goes to the result in the layout that was asked for.
        result = build(**arguments, name=f"{str(name).rstrip('/').rpartition('/')[2]}_channels_last")
        return tf.raw_ops.Transpose(x=result, perm=first, name=name)


def _op_type(function: str) -> str:
    return function.title().replace("_", "").replace("DepthwiseConv2D", "DepthwiseConv2d")
