"""Where today's variables, optimizers and datasets build other ops than 1.15's did. measure.py finds these."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING

from tensorflow.core.framework import types_pb2

from graphrt._tf import events
from graphrt.legacy.tf1.builders import ledger
from graphrt.legacy.tf1.builders.ledger import Function, in_old_graphs, more_ops

if TYPE_CHECKING:
    import tensorflow.compat.v1 as tf
    from tensorflow.core.framework.op_def_pb2 import OpDef


class _SeedFromCount(events.Listener):
    def derive_seed(self, graph: tf.Graph) -> int:
        return ledger.count(graph)


def apply() -> None:
    events.subscribe(_SeedFromCount())
    for owner, name, rule in (
        ("data.ops.dataset_ops:DatasetV1", "_make_initializable_iterator", more_ops(3)),
        ("training.gradient_descent:GradientDescentOptimizer", "_resource_apply_sparse_duplicate_indices",
         more_ops(_sparse_step)),
        ("framework.op_def_library", "_ExtractInputsAndAttrs", _empty_lists_once),
        ("ops.resource_variable_ops:BaseResourceVariable", "sparse_read", more_ops(1)),
        ("ops.tensor_array_ops:_GraphTensorArray", "concat", in_old_graphs(_one_op)),
        ("data.ops.dataset_ops:DatasetV2", "enumerate", more_ops(-2)),
        ("data.ops.interleave_op:_ParallelInterleaveDataset", "__init__", more_ops(-2)),
        ("training.saver:BaseSaverBuilder", "_AddShardedSaveOpsForV2", more_ops(-3)),
        ("keras.optimizer_v2.learning_rate_schedule:PolynomialDecay", "__call__", more_ops(_polynomial_decay)),
        ("ops.tensor_array_ops:_GraphTensorArray", "__init__", in_old_graphs(_size_unknown)),
        ("ops.variable_scope:_VariableStore", "_get_single_variable", in_old_graphs(_regularized_once)),
    ):
        ledger.wrap_attribute(f"tensorflow.python.{owner}", name, rule)


def _empty_lists_once(today: Function) -> Function:
    """An empty list is now converted twice if it may not be of floats, as the shape of a scalar may not."""

    def extract(
        op_type: str, op_def: OpDef, allowed: dict[str, list[int]], given: dict[str, object], *more: object
    ) -> None:
        empty = [name for name, value in given.items() if type(value) in (list, tuple) and not value]
        today(op_type, op_def, allowed, given, *more)
        if empty:
            first_users = {argument.type_attr: argument for argument in reversed(op_def.input_arg)}
            defaulted = {attr.name for attr in op_def.attr if attr.HasField("default_value")}
            ledger.add(-sum(
                argument.name in empty and not argument.number_attr and attr in defaulted
                and types_pb2.DT_FLOAT not in (allowed.get(attr) or [types_pb2.DT_FLOAT])
                for attr, argument in first_users.items()
            ))

    return extract


def _sparse_step(optimizer: tf.train.GradientDescentOptimizer, *_: object) -> int:
    """A plain learning rate became a constant again for each variable."""
    return int(isinstance(optimizer._learning_rate, numbers.Real))


def _polynomial_decay(schedule: tf.keras.optimizers.schedules.PolynomialDecay, *_: object) -> int:
    """A plain number of steps became a constant twice."""
    return int(not schedule.cycle and isinstance(schedule.decay_steps, numbers.Real))


def _size_unknown(today: Function, array: tf.TensorArray, *args: object, **kwargs: object) -> None:
    """A stacked array had no static length, and gradients build other ops where a shape is known."""
    today(array, *args, **kwargs)
    array._size = None


def _one_op(today: Function, *args: object, **kwargs: object) -> object:
    with ledger.counted_as(1):
        return today(*args, **kwargs)


def _regularized_once(today: Function, *args: object, regularizer: Function | None = None, **kwargs: object) -> object:
    """get_variable now calls the regularizer once beforehand, to see whether it gives anything."""
    if not regularizer:
        return today(*args, **kwargs)
    is_trial = iter([True])

    def regularize(variable: tf.Variable) -> object:
        if not next(is_trial, False):
            return regularizer(variable)
        with ledger.counted_as(0):
            return regularizer(variable)

    return today(*args, regularizer=regularize, **kwargs)
