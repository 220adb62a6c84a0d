"""A GraphDef that can be searched and edited by node name."""

from __future__ import annotations

import copy
import functools
import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt._arrays import on_own_pages
from graphrt._tf.graph_defs import inline_functions, op_definition
from graphrt.errors import ModelError
from graphrt.spec import Shape

v1 = tf.compat.v1
Node = Any  # A NodeDef.

VARIABLES = {"Variable", "VariableV2", "VarHandleOp"}
PLACEHOLDERS = {"Placeholder", "PlaceholderV2", "PlaceholderWithDefault"}
PREPROCESSING = "graphrt_preprocess"  # How the names of the steps' nodes begin.
CHECKS = {"Assert", "CheckNumerics"}
SHAPE_READERS = {"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"}
_LARGE = 1 << 16  # Elements.
_FLOATS = {dtype.as_datatype_enum for dtype in (tf.float16, tf.float32, tf.float64)}
_FUNCTIONAL = {"If", "StatelessIf", "While", "StatelessWhile", "Case", "StatelessCase"}
_CALLS = _FUNCTIONAL | {"PartitionedCall", "StatefulPartitionedCall"}
_BY_REFERENCE = {"RefSwitch", "RefEnter", "RefExit", "RefMerge", "RefIdentity", "RefNextIteration"}


@functools.lru_cache(1 << 16)  # Every walk over a graph asks this of every edge.
def node_name(reference: str) -> str:
    return reference.lstrip("^").partition(":")[0]


def port(reference: str) -> int:
    return int(reference.partition(":")[2] or 0)


def tensor_name(reference: str) -> str:
    return f"{node_name(reference)}:{port(reference)}"


def data_inputs(node: Node) -> list[str]:
    return [reference for reference in node.input if not reference.startswith("^")]


def control_inputs(node: Node) -> list[str]:
    return [reference for reference in node.input if reference.startswith("^")]


def set_inputs(node: Node, references: Iterable[str]) -> None:
    references = list(references)
    controls = dict.fromkeys(reference for reference in references if reference.startswith("^"))
    node.input[:] = [reference for reference in references if reference not in controls] + list(controls)


def type_attr(dtype: Any) -> tf.compat.v1.AttrValue:
    return v1.AttrValue(type=tf.as_dtype(dtype).base_dtype.as_datatype_enum)


def shape_attr(shape: Shape | None) -> tf.compat.v1.AttrValue:
    return v1.AttrValue(shape=tf.TensorShape(shape).as_proto())


def writes_variable(node: Node) -> bool:
    return node.op.startswith(
        (
            "Assign",
            "Apply",
            "SparseApply",
            "ResourceApply",
            "ResourceSparseApply",
            "ResourceScatter",
            "CountUpTo",
            "ResourceCountUpTo",
            "StridedSliceAssign",
            "ResourceStridedSliceAssign",
        )
    ) or (node.op.startswith("Scatter") and node.op != "ScatterNd")


def _is_large_constant(node: Node) -> bool:
    """Floats only, which decide no shape. A constant in a branch or loop has an input that keeps it there."""
    if node.op != "Const" or node.input or node.attr["dtype"].type not in _FLOATS:
        return False
    tensor = node.attr["value"].tensor
    repeats_one_value = any(len(values) == 1 for values in (tensor.float_val, tensor.double_val, tensor.half_val))
    return not repeats_one_value and math.prod(axis.size for axis in tensor.tensor_shape.dim) >= _LARGE


def _placeholder_for(constant: Node) -> Node:
    shape = v1.AttrValue(shape=constant.attr["value"].tensor.tensor_shape)
    return v1.NodeDef(name=constant.name, op="Placeholder", attr={"dtype": constant.attr["dtype"], "shape": shape})


def _walk(start: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
    seen, pending = set(), list(start)
    while pending:
        name = pending.pop()
        if name not in seen:
            seen.add(name)
            pending.extend(step(name))
    return seen


class Nodes:
    """Takes ownership of the GraphDef. Device pins and colocations are dropped, and calls are inlined."""

    def __init__(self, graph_def: tf.compat.v1.GraphDef) -> None:
        self.recorded_shapes: dict[str, tf.TensorShape] = {}
        self.weights: dict[str, np.ndarray] = {}  # The values of placeholders that stand for constants.
        self.once_read: set[str] = set()  # By nodes that have been removed since.
        self._adopt(graph_def)
        functions = {function.signature.name for function in self._library.function}
        if any(node.op in _CALLS or node.op in functions for node in self):
            self._inline(functions)

    @classmethod
    def parse(cls, graph: bytes, weights: Mapping[str, np.ndarray] | None = None) -> Nodes:
        nodes = cls(v1.GraphDef.FromString(graph))
        nodes.weights.update(weights or {})
        return nodes

    def copy(self) -> Nodes:
        twin = copy.copy(self)
        twin.weights, twin.once_read = dict(self.weights), set()
        twin._by_name = {node.name: node for node in self.graph_def().node}
        return twin

    def absorb(self, other: Nodes, scope: str) -> None:
        for node in other:
            node.name = f"{scope}/{node.name}"
            node.input[:] = [f"^{scope}/{edge[1:]}" if edge[0] == "^" else f"{scope}/{edge}" for edge in node.input]
            self._by_name[node.name] = node

    def _adopt(self, graph_def: tf.compat.v1.GraphDef) -> None:
        self._versions, self._library = graph_def.versions, graph_def.library
        self._by_name = {node.name: node for node in graph_def.node}
        for node in self:
            if "_output_shapes" in node.attr:
                for index, shape in enumerate(node.attr["_output_shapes"].list.shape):
                    self.recorded_shapes[f"{node.name}:{index}"] = tf.TensorShape(shape)
            _normalize(node)
            for reference in node.input:
                if reference not in self or not (reference.partition(":")[2] or "0").isdecimal():
                    raise ModelError(
                        f"The graph is damaged: {node.name} reads {reference}, which isn't in it. Copy the file again."
                    )

    def _inline(self, functions: set[str]) -> None:
        unknown = self.descendants(
            (node.name for node in self if not (op_definition(node.op) or node.op in functions)), control=True
        )
        known = [name for name in self._by_name if name not in unknown]
        graph_def = self.graph_def(known)
        graph_def.library.CopyFrom(self._library)
        for function in graph_def.library.function:
            for hint in ("_noinline", "_XlaMustCompile", "api_implements", "api_preferred_device", "_input_shapes"):
                function.attr.pop(hint, None)
            for node in function.node_def:
                _normalize(node)
        for node in [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]:
            if node.op in _FUNCTIONAL:
                node.attr["_lower_using_switch_merge"].b = True
        inlined = inline_functions(graph_def, known)
        inlined.node.extend(self[name] for name in unknown)
        self._adopt(inlined)

    def __iter__(self) -> Iterator[Node]:
        return iter(list(self._by_name.values()))

    def __contains__(self, reference: str) -> bool:
        return node_name(reference) in self._by_name

    def __getitem__(self, reference: str) -> Node:
        return self._by_name[node_name(reference)]

    def among(self, names: set[str]) -> list[Node]:
        """In graph order."""
        return [node for name, node in self._by_name.items() if name in names]

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.once_read.update(map(node_name, self._by_name.pop(name).input))
            self.weights.pop(name, None)

    def keep_only(self, references: Iterable[str]) -> None:
        needed = self.ancestors(references, control=True)
        self.remove([name for name in self._by_name if name not in needed])

    def put(self, name: str, op: str, inputs: Iterable[str] = (), **attributes: Any) -> str:
        """Add a node, or replace the one of that name. Returns the name."""
        node = v1.NodeDef(name=name, op=op, attr=attributes)
        set_inputs(node, inputs)
        self._by_name[name] = node
        self.weights.pop(name, None)
        return name

    def put_placeholder(self, name: str, dtype: Any, shape: Shape | None) -> str:
        return self.put(name, "Placeholder", dtype=type_attr(dtype), shape=shape_attr(shape))

    def put_weight(self, name: str, value: np.ndarray, even_if_small: bool = False) -> None:
        if even_if_small or (value.size >= _LARGE and value.dtype.kind == "f"):
            self.put_placeholder(name, value.dtype, value.shape)
            self.weights[name] = on_own_pages(value) if value.size >= _LARGE else value
        else:
            self.put_constant(name, value)

    def lift_large_constants(self) -> None:
        for node in self:
            if _is_large_constant(node):
                self.put_weight(node.name, tf.make_ndarray(node.attr["value"].tensor))

    def embed_weights(self, names: Iterable[str] | None = None) -> None:
        """Make constants of these weights, or of all."""
        for name in list(self.weights if names is None else names):
            self.put_constant(name, self.weights[name])

    def put_integers(self, name: str, values: Any) -> str:
        """A new int32 constant, for a shape, an axis or an index."""
        return self.put_constant(self.fresh_name(name), np.asarray(values, np.int32))

    def put_constant(self, name: str, value: np.ndarray, controls: Iterable[str] = ()) -> str:
        self.put(name, "Const", controls, dtype=type_attr(value.dtype))
        self[name].attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value))
        return name

    def fresh_name(self, name: str) -> str:
        fresh, count = name, 0
        while fresh in self:
            count += 1
            fresh = f"{name}_{count}"
        return fresh

    def redirect(self, replacements: dict[str, str]) -> None:
        """Make whatever reads a tensor among the keys read its replacement."""
        for node in self:
            for index, reference in enumerate(data_inputs(node)):
                node.input[index] = replacements.get(tensor_name(reference), reference)

    def ancestors(self, references: Iterable[str], control: bool = False) -> set[str]:
        """The nodes themselves and all that they read."""
        return _walk(
            map(node_name, references),
            lambda name: map(node_name, self[name].input if control else data_inputs(self[name])),
        )

    def in_order(self, references: Iterable[str]) -> list[Node]:
        """The nodes and all that they read, each after its inputs. A loop's way back doesn't count."""
        ordered, seen = [], set()
        pending = [(node_name(reference), False) for reference in references]
        while pending:
            name, is_ready = pending.pop()
            if is_ready:
                ordered.append(self[name])
            elif name not in seen:
                seen.add(name)
                pending.append((name, True))
                if self[name].op != "NextIteration":
                    pending += [(node_name(edge), False) for edge in data_inputs(self[name])]
        return ordered

    def consumers(self, control: bool = False) -> dict[str, list[str]]:
        readers = defaultdict(list)
        for node in self:
            for reference in node.input if control else data_inputs(node):
                readers[node_name(reference)].append(node.name)
        return readers

    def descendants(
        self,
        names: Iterable[str],
        control: bool = False,
        stop_at: Container[str] = (),
        readers: Mapping[str, list[str]] | None = None,
    ) -> set[str]:
        """The nodes themselves and all that read them, short of ops whose type is in `stop_at`."""
        start = list(names)
        onward = readers or (self.consumers(control) if start else {})
        return _walk(start, lambda name: [reader for reader in onward[name] if self._by_name[reader].op not in stop_at])

    def in_loops(self) -> set[str]:
        """Nodes that run once per iteration of a v1 loop."""
        return self.descendants((node.name for node in self if node.op == "Enter"), control=True, stop_at={"Exit"})

    def origin(self, reference: str) -> str:
        """The tensor that `reference` merely passes on or reads."""
        while self[reference].op in ("Identity", "Enter", "Switch", "ReadVariableOp", "StopGradient", "IdentityN"):
            reference = self[reference].input[port(reference) if self[reference].op == "IdentityN" else 0]
        return tensor_name(reference)

    def graph_def(self, names: Iterable[str] | None = None) -> tf.compat.v1.GraphDef:
        return v1.GraphDef(node=self if names is None else self.among(set(names)), versions=self._versions)

    def tensors(self, references: Iterable[str], fed: Mapping[str, Shape] | None = None) -> tf.Graph:
        """A scratch graph with these tensors, for their dtypes and static shapes. `fed` sets placeholders' shapes."""
        shapes = {node_name(tensor): shape for tensor, shape in (fed or {}).items()}
        needed = self.among(self.ancestors(references))
        light = (_placeholder_for(node) if _is_large_constant(node) else node for node in needed)
        graph_def = v1.GraphDef(node=light, versions=self._versions)
        graph_def.library.CopyFrom(self._library)
        for node in graph_def.node:
            node.input[:] = data_inputs(node)
            if node.name in shapes:
                node.attr["shape"].CopyFrom(shape_attr(shapes[node.name]))
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(graph_def, name="")
        return graph


def _normalize(node: Node) -> None:
    node.device = ""
    node.ClearField("experimental_debug_info")
    # Shapes recorded by TF 1.15 can contradict today's inference, which fails the import.
    for key in [key for key in node.attr if key.startswith("_")]:
        del node.attr[key]
    if node.op in _BY_REFERENCE:
        node.op = node.op.removeprefix("Ref")
    for attribute in getattr(op_definition(node.op), "attr", ()):
        if attribute.name not in node.attr and attribute.HasField("default_value"):
            node.attr[attribute.name].CopyFrom(attribute.default_value)
