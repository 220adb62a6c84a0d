"""Takes arguments in 1.15's order and under 1.15's names, where a parameter has since been inserted or renamed."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from graphrt._patching.patches import patch
from graphrt.legacy.tf1 import argspecs
from graphrt.legacy.tf1.namespace import patch_api


class Change(NamedTuple):
    """How today's parameters differ from 1.15's."""

    inserted: str = ""
    renamed: str = ""  # old=new
    dropped: str = ""  # name@position; still taken as a keyword

    def apply(self, function: Callable[..., Any]) -> Callable[..., Any]:
        new_names = dict(pair.split("=") for pair in self.renamed.split())
        today = inspect.signature(function)
        old_names = {new: old for old, new in new_names.items()}
        order = [
            old_names.get(name, name) for name, parameter in today.parameters.items()
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and name not in self.inserted.split()
        ]
        # An instance goes on being passed by position.
        fixed = int(order[0] == "self")
        for name, position in (word.split("@") for word in self.dropped.split()):
            order.insert(int(position) + fixed, name)

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            by_position = dict(zip(order[fixed:], args[fixed:], strict=False))
            if len(args) > len(order) or by_position.keys() & kwargs.keys():
                raise TypeError(f"{function.__qualname__}() takes ({', '.join(order[fixed:])}), each of them once.")
            given = {new_names.get(name, name): value for name, value in {**by_position, **kwargs}.items()}
            if given.pop("_sentinel", None) is not None:
                # Before 1.0 the order was (logits, labels), so a guess would swap them without a word.
                raise ValueError(f"Only call `{function.__name__}` with named arguments (labels=..., logits=..., ...)")
            return function(*args[:fixed], **given)

        call.positional_order = order[fixed:]  # type: ignore[attr-defined]
        return call


_NAMED_ONLY = Change(dropped="_sentinel@0")
_GROUPS = Change(inserted="groups")

CHANGES = {
    "OptionalSpec": Change(renamed="value_structure=element_spec"),
    "config.experimental.set_virtual_device_configuration": Change(renamed="virtual_devices=logical_devices"),
    "image.adjust_jpeg_quality": Change(inserted="dct_method"),
    "keras.experimental.NoisyLinearCosineDecay": Change(inserted="seed"),
    "keras.layers.Conv1D": _GROUPS,
    "keras.layers.Conv2D": _GROUPS,
    "keras.layers.Conv3D": _GROUPS,
    "keras.layers.Conv3DTranspose": Change(inserted="dilation_rate"),
    "keras.layers.ConvLSTM2D": Change(inserted="return_state"),
    "keras.layers.DepthwiseConv2D": Change(inserted="dilation_rate"),
    "keras.layers.GRU": Change(dropped="implementation@16"),
    "keras.layers.GRUCell": Change(dropped="implementation@15"),
    "keras.layers.LSTM": Change(dropped="implementation@17"),
    "keras.losses.BinaryCrossentropy": Change(inserted="axis"),
    "keras.losses.CategoricalCrossentropy": Change(inserted="axis"),
    "keras.losses.SparseCategoricalCrossentropy": Change(inserted="ignore_class"),
    "keras.metrics.SensitivityAtSpecificity": Change(inserted="class_id"),
    "keras.metrics.SparseCategoricalCrossentropy": Change(inserted="ignore_class"),
    "keras.metrics.SpecificityAtSensitivity": Change(inserted="class_id"),
    "keras.preprocessing.text.one_hot": Change(renamed="text=input_text"),
    "keras.preprocessing.text.text_to_word_sequence": Change(renamed="text=input_text"),
    "keras.utils.GeneratorEnqueuer": Change(renamed="sequence=generator"),
    "keras.utils.model_to_dot": Change(inserted="show_dtype"),
    "keras.utils.plot_model": Change(inserted="show_dtype"),
    "math.top_k": Change(inserted="index_type"),
    "matmul": Change(inserted="output_type grad_a grad_b"),
    "nn.sigmoid_cross_entropy_with_logits": _NAMED_ONLY,
    "nn.softmax_cross_entropy_with_logits": _NAMED_ONLY,
    "nn.sparse_softmax_cross_entropy_with_logits": _NAMED_ONLY,
    "numpy_function": Change(inserted="stateful"),
    "random.experimental.create_rng_state": Change(renamed="algorithm=alg"),
    "scatter_nd": Change(inserted="bad_indices_policy"),
    "tensor_scatter_nd_add": Change(inserted="bad_indices_policy"),
    "tensor_scatter_nd_sub": Change(inserted="bad_indices_policy"),
}


def _from_node_def(new: Callable[..., object]) -> Callable[..., object]:
    """Operation(node_def, graph, inputs, ...) adds an op to the graph, as graph editors expect."""

    def __new__(cls: Any, *args: object, **kwargs: object) -> object:
        is_old_call = not args or type(args[0]).__name__ == "NodeDef"
        return cls.from_node_def(*args, **kwargs) if is_old_call else new(cls, *args, **kwargs)

    return __new__


def restore() -> None:
    for module in ("inspect", "tensorflow.python.util.tf_inspect"):
        patch(module, "getfullargspec", wrap=argspecs.as_in_tf115, old_only=True)
    patch("tensorflow.python.framework.ops:Operation", "__new__", wrap=_from_node_def)
    for path, change in CHANGES.items():
        patch_api(path, change.apply, why="Takes its arguments in 1.15's order and under 1.15's names.")
