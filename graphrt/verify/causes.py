"""Follows a difference back to the feed, draw or op through which it came in, and to the line that built that."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import numpy as np

from graphrt._frames import SourceLine, is_library_file
from graphrt.verify import closeness
from graphrt.verify.reading import RecordedStep
from graphrt.verify.recorder import graphs, steps

if TYPE_CHECKING:
    from tensorflow import Operation, Tensor

FEED, DRAW, OP = "a feed", "a random draw", "an op"


def built_at(op: Operation) -> SourceLine | None:
    for file, number, *_ in reversed(list(op.traceback or ())):
        if not is_library_file(file):
            return SourceLine(os.path.abspath(file), number)
    return None


def kind_of(op: Operation) -> str:
    if graphs.RANDOM.search(op.type):
        return DRAW
    if op.type == "Const" or "Placeholder" in op.type or "PyFunc" in op.type:
        return FEED
    if op.type.startswith(("IteratorGetNext", "QueueDequeue")):
        graph = op.graph.as_graph_def()
        nodes = [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
        return DRAW if any(node.op.startswith(("Shuffle", "RandomDataset")) for node in nodes) else FEED
    return OP


def of_initial_value(variable: Operation) -> Operation:
    assign = graphs.initializer(variable)
    behind = graphs.ancestors([assign.inputs[1].op]) if assign else [variable]
    return next((op for op in behind if graphs.RANDOM.search(op.type)), behind[-1])


def differing_ops(old: RecordedStep, inner: dict[Tensor, np.ndarray]) -> list[Operation]:
    recorded = {key.partition(" ")[2]: value for key, value in old.inner.items() if value is not None}
    return [
        tensor.op for tensor, value in inner.items() if tensor.name in recorded
        # Rounding builds up in what is computed, but not in a constant.
        if closeness.distance(recorded[tensor.name], steps.sample(value))
        > closeness.TOLERANCE * (1 if tensor.op.type == "Const" else 10)
    ]


def in_step(wrong: Operation, step: steps.Step, old: RecordedStep, differing: list[Operation]) -> Operation:
    """The earliest op behind `wrong`, a result's op or an updated variable, that is known to differ."""
    is_variable = wrong in step.plan.variables
    behind = set(step.plan.ops if is_variable else graphs.ancestors([wrong], step.plan.fed))
    suspects = [op for op, seeds in zip(step.plan.random, step.plan.seeds(), strict=True) if seeds not in old.seeds]
    suspects += differing
    suspects = [op for op in suspects if op in behind]
    if suspects:
        return min(suspects, key=lambda op: op._id)
    updates = [op for op in wrong.outputs[0].consumers() if op in behind] if is_variable else []
    return max(updates, key=lambda op: op._id, default=wrong)
