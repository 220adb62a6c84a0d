"""What a graph's ops say about the best way to run it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from graphrt._tf import callables, denormals, direct_run, tiny_calls

_LARGE_GRAPH_OPS = 5000
_SMALL_MATRIX = 1 << 18
_SIZE_FROM_VALUES = frozenset({"Enter", "ReadFile", "RestoreV2"})
_NEVER_WAITS = (
    "Variable",
    "VarHandle",
    "VarIsInit",
    "IsVariableInit",
    "ReadVariable",
    "Assign",
    "Resource",
    "Random",
    "TruncatedNormal",
    "Multinomial",
    "TensorArray",
    "Stack",
    "Assert",
    "CheckNumerics",
    "Print",
    "TemporaryVariable",
    "HashTable",
    "LookupTable",
)


def ancestors(ops: Iterable[tf.Operation]) -> set[tf.Operation] | None:
    """None if there are so many that Python's overhead cannot matter."""
    seen, pending = set(), list(ops)
    while pending:
        op = pending.pop()
        if op not in seen:
            seen.add(op)
            if len(seen) > _LARGE_GRAPH_OPS:
                return None
            pending += [tensor.op for tensor in op.inputs]
            pending += op.control_inputs
    return seen


def may_run_inline(session: Any, ops: set[tf.Operation] | None) -> bool:
    """An inline run ignores time-outs, and an op that waits would hold up the one that it is waiting for."""
    config = direct_run.config_of(session)
    if ops is None or session.sess_str or config.operation_timeout_in_ms or config.session_inter_op_thread_pool:
        return False
    if denormals.switch() is None:
        return False
    return not any(map(_may_wait, {op.type: op for op in ops}.values()))


def _may_wait(op: tf.Operation) -> bool:
    definition = op.op_def
    if "PyFunc" in op.type or "Accumulator" in op.type or any("func" in attr.type for attr in definition.attr):
        return True
    # Queues and barriers of the oldest kind are passed by reference, and their ops don't count as stateful.
    by_handle = any(argument.is_ref and argument.type == tf.string for argument in definition.input_arg)
    return (definition.is_stateful or by_handle) and not op.type.startswith(_NEVER_WAITS)


def is_small_and_dense(ops: Iterable[tf.Operation]) -> bool:
    found = False
    for op in ops:
        if "Conv" in op.type:
            return False
        if op.type == "MatMul":
            found = True
            if (op.inputs[1].shape.num_elements() or 0) > _SMALL_MATRIX:
                return False
    return found


def is_tiny(ops: Iterable[tf.Operation]) -> bool:
    """So small, given tiny feeds, that no kernel would add its terms in another order on several threads."""
    for op in ops:
        if "Conv" in op.type or op.type in _SIZE_FROM_VALUES:
            return False
        for tensor in op.outputs:
            sizes = [size or 1 for size in tensor.shape.as_list()] if tensor.shape.rank else []
            if max(sizes, default=0) > tiny_calls.MOST_ROWS or math.prod(sizes) > tiny_calls.MOST_ELEMENTS:
                return False
    return True


def tune_new_session(session: Any) -> tf.compat.v1.ConfigProto:
    """oneDNN's fused matmul has a set-up cost per call that is several times a small layer's arithmetic."""
    config = direct_run.config_of(session)
    rewrites = config.graph_options.rewrite_options
    if session.sess_str or rewrites.remapping != rewrites.DEFAULT or not callables.uses_onednn():
        return config
    if is_small_and_dense(direct_run.real_operations(session.graph)) and len(session.list_devices()) == 1:
        tuned = tf.compat.v1.ConfigProto()
        tuned.CopyFrom(config)
        tuned.graph_options.rewrite_options.remapping = rewrites.OFF
        direct_run.reconfigure(session, tuned)
        return tuned
    return config
