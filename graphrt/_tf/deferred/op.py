"""The stand-in for an op that is not in its graph. Its tensors are TensorFlow's own class."""

from __future__ import annotations

import functools
import traceback
import weakref
from collections.abc import Iterable
from typing import Any, Protocol

import tensorflow.compat.v1 as tf
from tensorflow.python.framework import ops

from graphrt._tf.deferred import blueprint as blueprints
from graphrt._tf.deferred.blueprint import Attributes, Blueprint, Edge, Output
from graphrt._tf.listener import housekeeping

FIRST_ID = 1 << 40  # Later than every real op, so that no Session is thought to have it.


class Keeper(Protocol):
    def materialize(self, op: DeferredOp) -> tf.Operation: ...
    def stored_value(self, blueprint: Blueprint) -> bytes: ...
    def note_readers(self, blueprint: Blueprint) -> None: ...
    def readers_of(self, name: str) -> list[DeferredOp]: ...
    def note_name_read(self, name: str) -> None: ...


class _Traceback(list[traceback.FrameSummary]):
    """Only the user's line, in the form that TensorFlow's error messages ask for."""

    def last_user_frame(self) -> traceback.FrameSummary:
        return self[-1]

    def get_user_frames(self) -> _Traceback:
        return self


@functools.cache
def _dummy() -> tf.Operation:
    """An Operation cannot be made without a node. DeferredOp overrides everything that would read this one."""
    with housekeeping():
        return blueprints.add_node(tf.Graph(), tf.NodeDef(name="deferred", op="NoOp"))


def _of_twin(name: str) -> property:
    return property(lambda op: getattr(op.keeper.materialize(op), name))


def edge_of(tensor: tf.Tensor) -> Edge:
    return name_of(tensor.op), tensor.value_index


def name_of(op: tf.Operation) -> str:
    return op.blueprint.name if isinstance(op, DeferredOp) else op.name


def is_deferred(op: tf.Operation) -> bool:
    return type(op) is DeferredOp


class DeferredOp(ops.Operation):
    """Holds its inputs, and its own tensors only weakly, so that a step's ops go the moment that it drops them."""

    twin: tf.Operation

    def __new__(cls, *_: object) -> DeferredOp:
        return ops.Operation.__new__(cls, _dummy()._c_op, ops.SymbolicTensor)

    def __init__(
        self, keeper: Keeper, graph: tf.Graph, blueprint: Blueprint, inputs: list[tf.Tensor], controls: list[Any]
    ) -> None:
        self.keeper, self.graph, self.blueprint = keeper, graph, blueprint
        self._sources, self._controls = tuple(inputs), controls
        self._tensors: list[tuple[weakref.ref[tf.Tensor], int, dict[str, object]] | None]
        self._tensors = [None] * len(blueprint.outputs)
        self._original_op = self._gradient_function = self._control_flow_context = None
        self._device_code_locations = self._colocation_code_locations = None
        self._id_value = FIRST_ID + blueprint.order[1]

    _c_op, _tf_output, _tf_input = map(_of_twin, ("_c_op", "_tf_output", "_tf_input"))

    @property
    def name(self) -> str:
        self.keeper.note_name_read(self.blueprint.name)
        return self.blueprint.name

    @property
    def type(self) -> str:
        return self.blueprint.type

    @property
    def device(self) -> str:
        return self.blueprint.device

    @property
    def inputs(self) -> tuple[tf.Tensor, ...]:
        return self._sources

    @property
    def control_inputs(self) -> list[tf.Operation]:
        return list(self._controls)

    @property
    def _control_outputs(self) -> list[DeferredOp]:
        return [op for op in self.keeper.readers_of(self.blueprint.name) if self in op._controls]

    @property
    def outputs(self) -> list[tf.Tensor]:
        found = []
        for index, known in enumerate(self._tensors):
            tensor = known[0]() if known else None
            if tensor is None:
                tensor = ops.SymbolicTensor(self, index, self.blueprint.outputs[index].dtype, known and known[1])
                tensor._name = f"{self.blueprint.name}:{index}"
                if known:
                    tensor.__dict__.update(known[2])
                self._tensors[index] = weakref.ref(tensor), tensor._id, tensor.__dict__
            found.append(tensor)
        return found

    @property
    def attributes(self) -> Attributes:
        blueprint = self.blueprint
        if blueprint.stored_value is None:
            return blueprint.attributes
        return {**blueprint.attributes, "value": self.keeper.stored_value(blueprint)}

    @property
    def node_def(self) -> tf.NodeDef:
        blueprint = self.blueprint
        node = blueprints.new_node(blueprint.name, blueprint.type, self.attributes, blueprint.device)
        node.input.extend(f"{name}:{port}" if port else name for name, port in blueprint.inputs)
        node.input.extend(f"^{name}" for name in sorted(blueprint.controls))
        return node

    @property
    def _node_def(self) -> bytes:
        return self.node_def.SerializeToString()

    @property
    def _facts(self) -> blueprints.OpFacts:
        facts = blueprints.facts_of(self.blueprint.type)
        assert facts is not None
        return facts

    @property
    def _op_def(self) -> bytes:
        return self._facts.serialized

    @property
    def _is_stateful(self) -> bool:
        return self._facts.is_stateful

    @property
    def _input_types(self) -> list[tf.DType]:
        return [tensor.dtype for tensor in self._sources]

    @property
    def _output_types(self) -> list[int]:
        return [output.dtype for output in self.blueprint.outputs]

    @property
    def traceback(self) -> _Traceback:
        line = self.blueprint.line
        return _Traceback([traceback.FrameSummary(line.file, line.number, "<loop>")] if line else [])

    def get_attr(self, name: str | bytes) -> object:
        key = tf.compat.as_str(name)
        found = (self.attributes if key == "value" else self.blueprint.attributes).get(key)
        if found is None:
            raise ValueError(f"Operation '{self.blueprint.name}' has no attr named '{key}'.")
        value = blueprints.parse(found)
        kind = value.WhichOneof("value")
        if kind == "list":
            for described, items in value.list.ListFields():
                return [tf.as_dtype(item) for item in items] if described.name == "type" else list(items)
        if kind in (None, "list"):
            return []
        return tf.as_dtype(value.type) if kind == "type" else getattr(value, kind)

    def _get_attr_type(self, name: str) -> object:
        return self.get_attr(name)

    _get_attr_bool = _get_attr_int = _get_attr_type

    def _set_attr(self, attr_name: str, attr_value: tf.AttrValue) -> None:
        self.blueprint.attributes = {**self.blueprint.attributes, attr_name: attr_value.SerializeToString()}

    def _set_attr_with_buf(self, attr_name: str, attr_buf: object) -> None:
        self.keeper.materialize(self)._set_attr_with_buf(attr_name, attr_buf)

    def _set_device_from_string(self, device: str) -> None:
        self.blueprint.device = device

    def _update_input(self, index: int, tensor: tf.Tensor) -> None:
        old = self._sources[index]
        # A cond reroutes each input through a Switch. Any other rewiring could close a cycle, or be wrong.
        if tensor.op.type not in ("Switch", "RefSwitch") or tensor.dtype.base_dtype != old.dtype.base_dtype:
            self.keeper.materialize(self)._update_input(index, tensor)
            return
        self._sources = (*self._sources[:index], tensor, *self._sources[index + 1 :])
        self.blueprint.inputs[index] = edge_of(tensor)
        self.keeper.note_readers(self.blueprint)

    def _add_control_input(self, op: tf.Operation) -> None:
        if op not in self._controls:
            self._controls.append(op)
            self.blueprint.controls.append(name_of(op))
            self.keeper.note_readers(self.blueprint)

    def _add_control_inputs(self, controls: Iterable[tf.Operation]) -> None:
        for op in controls:
            self._add_control_input(op)

    def _remove_all_control_inputs(self) -> None:
        self._controls, self.blueprint.controls = [], []

    def refine_shape(self, index: int, shape: tf.TensorShape) -> None:
        output = self.blueprint.outputs[index]
        merged = blueprints.shape_of(tf.TensorShape(output.shape).merge_with(shape))
        self.blueprint.outputs[index] = output._replace(shape=merged)

    def mark_used(self) -> None:
        """Of the proxy that TensorFlow would have put around an assertion, which warns unless this is called."""

    def become(self, twin: tf.Operation) -> None:
        """The program holds this object, so it stays the op, and from now on speaks for the real node."""
        self._kept_tensors = self.outputs
        self.twin, self._id_value = twin, twin._id
        self.blueprint.attributes = {}
        self.__class__ = MaterializedOp


class MaterializedOp(DeferredOp):
    pass


for _name in (
    "device", "inputs", "control_inputs", "_control_outputs", "node_def", "_node_def", "get_attr", "_set_attr",
    "_set_device_from_string", "_update_input", "_add_control_input", "_add_control_inputs",
    "_remove_all_control_inputs", "_input_types",
):
    setattr(MaterializedOp, _name, _of_twin(_name))


def attributes_of(op: tf.Operation) -> Attributes:
    return op.attributes if is_deferred(op) else blueprints.serialize(op.node_def.attr)


def output_of(tensor: tf.Tensor) -> Output:
    op = tensor.op
    return op.blueprint.outputs[tensor.value_index] if is_deferred(op) else blueprints.output_of(tensor)
