"""Keeps a seeded op's draws in the order of a loop's iterations.

A draw of a fixed shape needs nothing from the loop, so it is ready for many iterations at once. 1.15 ran the first of
them first; today's executor starts with the last, which hands each time step another step's dropout mask.
"""

from __future__ import annotations

from typing import Any

from tensorflow.core.framework import attr_value_pb2
from tensorflow.python.framework import ops
from tensorflow.python.ops import control_flow_ops

from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders import ledger
from graphrt.legacy.tf1.builders.ledger import Function


def apply() -> None:
    for name in ("random_uniform", "random_uniform_int", "random_standard_normal", "truncated_normal"):
        ledger.wrap_attribute("tensorflow.python.ops.gen_random_ops", name, _ordering_loops)
    patch(control_flow_ops.WhileContext, "parallel_iterations",
          property(lambda loop: getattr(loop, "_as_asked", loop._parallel_iterations)),
          why="A loop that is ordered for its draws leaves its gradient's loop, which draws nothing, parallel.")


def _ordering_loops(today: Function) -> Function:
    def draw(*args: Any, **kwargs: Any) -> Any:
        result = today(*args, **kwargs)
        is_seeded = ops.is_symbolic_tensor(result) and (kwargs.get("seed") or kwargs.get("seed2"))
        context = result.op._get_control_flow_context() if is_seeded and result.shape.is_fully_defined() else None
        while context is not None:
            if context.IsWhileContext() and context._parallel_iterations != 1:
                _one_iteration_at_a_time(context)
            context = context.outer_context
        return result

    return draw


def _one_iteration_at_a_time(loop: Any) -> None:
    loop._as_asked, loop._parallel_iterations = loop._parallel_iterations, 1
    for tensor in (*loop.loop_enters, *loop._external_values.values()):
        if tensor.op.type in ("Enter", "RefEnter") and tensor.op.get_attr("frame_name").decode() == loop.name:
            tensor.op._set_attr("parallel_iterations", attr_value_pb2.AttrValue(i=1))
