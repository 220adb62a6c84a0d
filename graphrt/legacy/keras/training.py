"""Makes a seeded training run repeat."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType

import tensorflow as tf

from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders import ledger

GetGradients = Callable[[object, tf.Tensor, list[tf.Variable]], list[tf.Tensor]]
_COUNTER = "A step reads its counter after adding 1, as it nearly always did. Keras left that order to the threads."


def restore(keras: ModuleType) -> None:
    patch(keras.optimizers.Optimizer, "get_gradients", wrap=_all_at_once)
    patch(keras.optimizers.Optimizer, "__init_subclass__", classmethod(_order_the_counter), why=_COUNTER)
    for optimizer in keras.optimizers.Optimizer.__subclasses__():
        _order_the_counter(optimizer)


def _all_at_once(get_gradients: GetGradients) -> GetGradients:
    """No weight changes until the loss and every gradient have read it. Keras left that order to the threads."""

    def get_gated_gradients(optimizer: object, loss: tf.Tensor, params: list[tf.Variable]) -> list[tf.Tensor]:
        gradients = get_gradients(optimizer, loss, params)
        if not gradients:
            return gradients
        with ledger.counted_as(0):
            return list(tf.tuple(gradients, control_inputs=[loss]))

    return get_gated_gradients


def _order_the_counter(optimizer: type) -> None:
    if "get_updates" in vars(optimizer):
        patch(optimizer, "get_updates", wrap=_counting_first, why=_COUNTER)


def _counting_first(get_updates: Callable[..., list[object]]) -> Callable[..., list[object]]:
    def get_ordered_updates(optimizer: object, *args: object, **kwargs: object) -> list[object]:
        counter = getattr(optimizer, "iterations", None)
        if not isinstance(counter, tf.Variable) or not counter.dtype._is_ref_dtype:
            return get_updates(optimizer, *args, **kwargs)
        earlier = counter.graph.version
        updates = get_updates(optimizer, *args, **kwargs)
        for count in counter.op.outputs[0].consumers():
            if count._id > earlier and count.type == "AssignAdd" and _waits_for_nothing(count):
                for reader in counter.value().consumers():
                    if reader._id > count._id and reader.type == "Cast" and _waits_for_nothing(reader):
                        reader._add_control_input(count)
                        reader._ordered_by_graphrt = True
        return updates

    return get_ordered_updates


def _waits_for_nothing(op: tf.Operation) -> bool:
    return not op.control_inputs and all(tensor.op.type == "Const" for tensor in op.inputs[1:])
