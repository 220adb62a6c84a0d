"""The outputs that an op would have, found by TensorFlow's own inference in a scratch graph, and remembered."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import tensorflow.compat.v1 as tf
from tensorflow.python.client import pywrap_tf_session

from graphrt._tf.deferred import blueprint
from graphrt._tf.deferred.blueprint import Attributes, Output
from graphrt._tf.deferred.op import attributes_of, output_of
from graphrt._tf.listener import housekeeping

SHAPE_OPS = frozenset({"Shape", "ShapeN", "Size", "Rank", "VariableShape"})
# Their output shapes never depend on an input's value.
VALUE_BLIND = frozenset({
    "Add", "AddV2", "Sub", "Mul", "RealDiv", "FloorDiv", "FloorMod", "Maximum", "Minimum", "Neg", "Abs", "Square",
    "Cast", "Identity", "Pack", "Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual", "Select",
    "SelectV2", "Switch", "Merge", "Assign", "AssignAdd", "AssignSub", "AssignVariableOp", "AssignAddVariableOp",
    "AssignSubVariableOp", "ResourceGather", "SparseSoftmaxCrossEntropyWithLogits", "DecodeJpeg", "DecodePng",
    "ReadFile", "SaveV2",
}) | SHAPE_OPS
# Inference reads a partly known shape through these.
_PARTLY_KNOWN = frozenset({"Pack", "Unpack", "Concat", "ConcatV2", "StridedSlice", "Cast", "Identity"})
_READ_BY_INFERENCE = frozenset(dtype.as_datatype_enum for dtype in (tf.int32, tf.int64, tf.bool, tf.string))
_MOST_STEPS = 300
_MOST_WEIGHT = 1 << 20  # Roughly bytes.
_OP_WEIGHT = 3000


class _Recipe(NamedTuple):
    type: str
    attributes: tuple[tuple[str, bytes], ...]
    inputs: tuple[_Input, ...]


class _Input(NamedTuple):
    output: Output
    recipe: _Recipe | None = None  # If inference may be able to compute the value.
    port: int = 0


def _describe(tensor: tf.Tensor, steps: Iterator[int]) -> _Input:
    op, plain = tensor.op, _Input(output_of(tensor))
    if next(steps, None) is None:
        raise ValueError("This value takes too many ops to follow.")
    facts = blueprint.facts_of(op.type)
    if op.type in SHAPE_OPS:
        inputs = [_Input(output_of(source)) for source in op.inputs]
    elif facts is None or facts.is_stateful or op.type.startswith(("Placeholder", "Merge", "Enter", "PyFunc")):
        return plain
    else:
        inputs = []
        for source in reversed(op.inputs):  # Weights come last, and end the search soonest.
            inputs.insert(0, _describe(source, steps))
            if inputs[0].recipe is None and op.type not in _PARTLY_KNOWN:
                return plain
        if inputs and not any(source.recipe for source in inputs):
            return plain
    attributes = tuple(item for item in attributes_of(op).items() if item[0][0] != "_")
    return _Input(plain.output, _Recipe(op.type, attributes, tuple(inputs)), tensor.value_index)


class _Scratch:
    def __init__(self) -> None:
        with housekeeping():
            self.graph = tf.Graph()
        self.known: dict[_Recipe, list[Output]] = {}
        self.weight = 0

    def build(self, recipe: _Recipe) -> tf.Operation:
        inputs = [self._input(source) for source in recipe.inputs]
        self.weight += _OP_WEIGHT + sum(len(value) for _, value in recipe.attributes)
        node = blueprint.new_node(f"n{self.weight}", recipe.type, dict(recipe.attributes))
        return blueprint.add_node(self.graph, node, inputs)

    def _input(self, source: _Input) -> tf.Tensor:
        dtype, shape = tf.as_dtype(source.output.dtype), tf.TensorShape(source.output.shape)
        if source.recipe:
            tensor = self.build(source.recipe).outputs[source.port]
            tensor.set_shape(shape)
            return tensor
        attributes = blueprint.serialize({
            "dtype": tf.AttrValue(type=dtype.base_dtype.as_datatype_enum), "shape": tf.AttrValue(shape=shape.as_proto())
        })
        op_type = "Placeholder" if dtype == dtype.base_dtype else "VariableV2"
        tensor = self.build(_Recipe(op_type, tuple(attributes.items()), ())).outputs[0]
        if source.output.handle:
            pywrap_tf_session.SetHandleShapeAndType(self.graph, tensor._as_tf_output(), source.output.handle)
        return tensor


_lock = threading.Lock()
_scratch: _Scratch | None = None


def constant_output(value: tf.AttrValue) -> Output:
    return Output(value.tensor.dtype, tuple([dimension.size for dimension in value.tensor.tensor_shape.dim]))


def infer(op_type: str, attributes: Attributes, inputs: Sequence[tf.Tensor]) -> list[Output]:
    """Raises ValueError if TensorFlow would refuse the op, or if its outputs cannot be told this way."""
    global _scratch
    described, steps = [], iter(range(_MOST_STEPS))
    for tensor in inputs:
        output = output_of(tensor)
        is_read = output.dtype in _READ_BY_INFERENCE and op_type not in VALUE_BLIND
        is_read |= op_type in ("Range", "LinSpace")
        described.append(_describe(tensor, steps) if is_read else _Input(output))
    kept = tuple([item for item in attributes.items() if item[0] not in ("seed2", "_class")])
    recipe = _Recipe(op_type, kept, tuple(described))
    with _lock:
        if _scratch is None or (_scratch.weight > _MOST_WEIGHT and recipe not in _scratch.known):
            _scratch = _Scratch()
        outputs = _scratch.known.get(recipe)
        if outputs is None:
            outputs = _scratch.known[recipe] = list(map(blueprint.output_of, _scratch.build(recipe).outputs))
    return list(outputs)
