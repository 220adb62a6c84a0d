"""Describes the ops that a run needs and its Session lacks, so that two such sets can be told to be alike."""

from __future__ import annotations

import functools
from collections.abc import Container
from typing import Any

import tensorflow as tf

from graphrt._tf.direct_run import op_number
from graphrt._tf.graph_defs import op_definition
from graphrt.speedup.request import Request

_MOST_OPS = 20_000
_RANDOM = {
    "RandomUniform",
    "RandomUniformInt",
    "RandomStandardNormal",
    "TruncatedNormal",
    "Multinomial",
    "ParameterizedTruncatedNormal",
    "RandomShuffle",
    "RandomGamma",
    "RandomPoissonV2",
    "SampleDistortedBoundingBoxV2",
}
# Stateful by TensorFlow's book, but what state there is belongs to one run or to a variable that is an input.
_NO_STATE_OF_THEIR_OWN = (
    "ReadVariableOp",
    "Assign",
    "ResourceApply",
    "ResourceSparseApply",
    "ResourceGather",
    "ResourceScatter",
    "ResourceStridedSliceAssign",
    "VarIsInitializedOp",
    "VariableShape",
    "IsVariableInitialized",
    "Assert",
    "CheckNumerics",
    "Print",
    "TensorArray",
    "Stack",
)
# Names of other ops, which differ from copy to copy and don't affect a result.
_NAMING_ATTRIBUTES = ("_class", "_gradient_op_type", "_user_specified_name")


@functools.cache
def _obstacle(op_type: str) -> str | None:
    definition = op_definition(op_type)
    if "PyFunc" in op_type:
        return "a new py_func"
    if definition is None or any("func" in attribute.type for attribute in definition.attr):
        return "a new function"
    if op_type in ("Variable", "VariableV2", "VarHandleOp"):
        return "a variable that its Session doesn't have yet"
    if definition.is_stateful and op_type not in _RANDOM and not op_type.startswith(_NO_STATE_OF_THEIR_OWN):
        return f"a new {op_type} op, which has state"
    return None


class Structure:
    """Two structures with equal keys compute the same, apart from their `constants` and their random streams.

    Ops up to number `known` are in the Session and count by identity; later ones count by what they do.
    """

    def __init__(self, request: Request, known: int, explicit_seeds: Container[tuple[int, int]]) -> None:
        self.ops: list[tf.Operation] = []
        self.constants: dict[int, bytes] = {}  # By position, the values that could be fed instead.
        self.seeded: list[int] = []  # The numbers of random ops whose seed comes from the graph's.
        self.obstacle: str | None = None
        self._known, self._explicit_seeds = known, explicit_seeds
        self._positions: dict[int, int] = {}
        self._frames: dict[bytes, int] = {}
        self.tensors = [self._tensor(tensor) for tensor in request.tensors]
        self.targets = [self._op(op) for op in request.targets]
        self.feeds = [self._tensor(tensor) for tensor in request.feeds]
        self._fed = set(self.feeds)
        self.inputs: list[tuple[tuple[int, int], ...]] = []
        self.controls: list[tuple[int, ...]] = []
        described = []
        for position, op in enumerate(self.ops):  # It grows as inputs are found.
            self.obstacle = self.obstacle or _obstacle(op.type) or ("too many ops" if position > _MOST_OPS else None)
            if self.obstacle:
                break
            self.inputs.append(tuple(map(self._tensor, op.inputs)))
            self.controls.append(tuple(map(self._op, op.control_inputs)))
            described.append(self._describe(position, op))
        parts: list[list[Any]] = [self.tensors, self.targets, self.feeds, self.inputs, self.controls, described]
        self.key = tuple(tuple(part) for part in parts)

    def _op(self, op: tf.Operation) -> int:
        """A new op's position, or minus the number of a known one."""
        number = op_number(op)
        if number <= self._known:
            return -number
        if number not in self._positions:
            self._positions[number] = len(self.ops)
            self.ops.append(op)
        return self._positions[number]

    def _tensor(self, tensor: tf.Tensor) -> tuple[int, int]:
        return self._op(tensor.op), tensor.value_index

    def _describe(self, position: int, op: tf.Operation) -> Any:
        node = op.node_def
        attributes = node.attr
        extra: Any = None
        for name in _NAMING_ATTRIBUTES:
            if name in attributes:
                del attributes[name]
        if op.type == "Const" and self._can_be_fed(position, op):
            tensor = attributes["value"].tensor
            self.constants[position], extra = tensor.SerializeToString(), len(tensor.tensor_shape.dim)
            del attributes["value"]
        elif "frame_name" in attributes:
            extra = self._frames.setdefault(attributes["frame_name"].s, len(self._frames))
            del attributes["frame_name"]
        elif op.type in _RANDOM and (seeds := (attributes["seed"].i, attributes["seed2"].i)) != (0, 0):
            if seeds in self._explicit_seeds or seeds[0] != _graph_seed(op.graph):
                self.obstacle = "a random op with its own seed"
            self.seeded.append(op_number(op))
            del attributes["seed2"]
        node.ClearField("name")
        node.ClearField("input")
        node.ClearField("experimental_debug_info")
        return node.SerializeToString(deterministic=True), extra

    def _can_be_fed(self, position: int, op: tf.Operation) -> bool:
        """A control input ties a constant to its branch or loop, and feeding would cut that tie."""
        dtype = op.outputs[0].dtype
        plain = dtype.is_floating or dtype.is_integer or dtype.is_bool or dtype.is_complex or dtype == tf.string
        return plain and not self.controls[position] and (position, 0) not in self._fed

    def readers_of(self, constants: Container[int]) -> list[int]:
        """The positions of the ops that read these constants and that the run executes."""
        executed, pending = set(), [position for position, _ in self.tensors] + self.targets
        while pending:
            position = pending.pop()
            if position >= 0 and position not in executed and (position, 0) not in self._fed:
                executed.add(position)
                pending += [edge[0] for edge in self.inputs[position] if edge not in self._fed]
                pending += self.controls[position]
        return sorted(position for position in executed if any(edge[0] in constants for edge in self.inputs[position]))


def _graph_seed(graph: tf.Graph) -> int | None:
    return None if graph.seed is None else graph.seed % (2**31 - 1)
