"""Describes the ops that a run needs and no Session has, so that two such sets can be told to be alike."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt._tf.deferred import blueprint
from graphrt._tf.deferred.backlog import LARGE_VALUE_BYTES
from graphrt._tf.deferred.blueprint import Attributes
from graphrt._tf.deferred.op import attributes_of, name_of
from graphrt._tf.direct_run import op_number
from graphrt.speedup.healing import op_types
from graphrt.speedup.resolved_run import ResolvedRun

Link = tuple[int, int]  # A node's position, or minus the number of a known op; and which of its outputs.
SUMS = frozenset({"Add", "AddV2", "Sub", "BiasAdd", "AddN"})
PRODUCTS = frozenset({"Mul", "Div", "RealDiv"})
_MOST_OPS = 20_000
# Names of other ops, which differ from copy to copy and don't affect a result.
_NAMING_ATTRIBUTES = ("_class", "_gradient_op_type", "_user_specified_name")
_NO_SEED = tf.AttrValue(i=0).SerializeToString()


class Node(NamedTuple):
    op: tf.Operation
    type: str  # "Placeholder" for any tensor that the run feeds.
    attributes: Attributes
    inputs: tuple[Link, ...]
    controls: tuple[int, ...]


class Structure:
    """Two structures with equal keys compute the same, apart from their constants and their second seeds.

    Real ops up to number `known` count by identity; the others, which are the `nodes`, by what they do.
    """

    def __init__(self, run: ResolvedRun, known: int) -> None:
        self.nodes: list[Node] = []  # Each after its inputs, but for a loop's back edges.
        self.known_ops: dict[int, tf.Operation] = {}
        self.constants: dict[int, bytes] = {}
        self.seeded: list[int] = []
        self.obstacle: str | None = None
        self._known = known
        self._positions: dict[tf.Operation, int] = {}
        self._equal_constants: dict[tuple[bytes, str], int] = {}
        self._fed: dict[int, Link] = {}
        self.fed_tensors = run.feeds
        self.feeds = [self._add_feed(tensor) for tensor in run.feeds]
        self._add_all([*(tensor.op for tensor in run.tensors), *run.targets])
        if not self.obstacle:
            self.tensors = list(map(self._link, run.tensors))
            self.targets = [self._positions[op] for op in run.targets]

    def _is_known(self, op: tf.Operation) -> bool:
        number = op_number(op)
        if number <= self._known:
            self.known_ops[-number], self._positions[op] = op, -number
        return number <= self._known

    def _link(self, tensor: tf.Tensor) -> Link:
        return self._fed.get(id(tensor)) or (self._positions[tensor.op], tensor.value_index)

    def _add_feed(self, tensor: tf.Tensor) -> Link:
        op = tensor.op
        if self._is_known(op):
            return self._link(tensor)
        attributes = {"dtype": blueprint.type_attribute(tensor.dtype)}
        if op.type in ("Placeholder", "PlaceholderWithDefault"):
            attributes["shape"] = attributes_of(op)["shape"]
        self._fed[id(tensor)] = len(self.nodes), 0
        self.nodes.append(Node(op, "Placeholder", attributes, (), ()))
        return self._fed[id(tensor)]

    def _add_all(self, roots: list[tf.Operation]) -> None:
        pending = [(op, False) for op in reversed(roots)]
        seen: set[tf.Operation] = set()
        merges: list[int] = []
        while pending and not self.obstacle:
            op, has_inputs = pending.pop()
            inputs = op.inputs
            is_loop_head = op.type == "Merge" and inputs[-1].op.type == "NextIteration"
            if has_inputs:
                if is_loop_head:
                    merges.append(len(self.nodes))
                self._add(op, inputs[:-1] if is_loop_head else inputs)
            elif op not in seen and not self._is_known(op):
                seen.add(op)
                if len(seen) > _MOST_OPS:
                    self.obstacle = "too many ops"
                if is_loop_head:
                    pending.insert(0, (inputs[-1].op, False))
                    inputs = inputs[:-1]
                pending.append((op, True))
                pending += [(control, False) for control in op.control_inputs]
                pending += [(tensor.op, False) for tensor in reversed(inputs) if id(tensor) not in self._fed]
        for position in merges if not self.obstacle else ():
            node = self.nodes[position]
            self.nodes[position] = node._replace(inputs=(*node.inputs, self._link(node.op.inputs[-1])))

    def _add(self, op: tf.Operation, inputs: Iterable[tf.Tensor]) -> None:
        op_type, position = op.type, len(self.nodes)
        attributes = {name: value for name, value in attributes_of(op).items() if name not in _NAMING_ATTRIBUTES}
        try:
            links, controls = tuple(map(self._link, inputs)), tuple([self._positions[c] for c in op.control_inputs])
        except KeyError:
            self.obstacle = "a cycle"
            return
        if op_type == "Const":
            value = attributes["value"]
            if not controls and _is_float(attributes["dtype"]):
                # TensorFlow merges equal constants, which lets it factor them out.
                position = self._equal_constants.setdefault((value, op.device), position)
            self.constants[position] = value
        elif op_type in op_types.RANDOM and not attributes["seed"] == attributes["seed2"] == _NO_SEED:
            self.seeded.append(position)
        elif op_type.startswith("Placeholder") and any(tensor.op is op for tensor in self.fed_tensors):
            self.obstacle = "a fed placeholder as a control input"
        elif self._known or op_type not in op_types.VARIABLES:
            self.obstacle = op_types.obstacle(op_type)
        self._positions[op] = position
        if position == len(self.nodes):
            self.nodes.append(Node(op, op_type, attributes, links, controls))

    def op_at(self, position: int) -> tf.Operation:
        return self.nodes[position].op if position >= 0 else self.known_ops[position]

    def position_of(self, op: tf.Operation) -> int | None:
        return self._positions.get(op)

    @functools.cached_property
    def key(self) -> tuple[object, ...]:
        described: list[object] = []
        frames: dict[bytes, int] = {}
        for position, node in enumerate(self.nodes):
            attributes = node.attributes
            extra: object = None
            if position in self.constants:
                attributes, extra = {"dtype": attributes["dtype"]}, self.trait(position)
            elif "frame_name" in attributes:
                extra = frames.setdefault(attributes["frame_name"], len(frames))
                attributes = {**attributes, "frame_name": b""}
            elif position in self.seeded:
                attributes = {**attributes, "seed2": b""}
            described.append((node.type, node.op.device, node.inputs, node.controls, extra, *_sorted(attributes)))
        return tuple(self.feeds), tuple(self.tensors), tuple(self.targets), self._order_of_names(), *described

    def _order_of_names(self) -> tuple[int, ...]:
        """TensorFlow sorts the terms of a sum or a product by name before it regroups them."""
        terms: list[tf.Operation] = []
        has_chain = False
        for node in self.nodes:
            if (node.type in SUMS or node.type in PRODUCTS) and _is_float(node.attributes["T"]):
                family = SUMS if node.type in SUMS else PRODUCTS
                has_chain |= node.type == "AddN"
                for tensor in node.op.inputs:
                    term = tensor.op
                    while term.type in ("Identity", "StopGradient", "Reshape"):
                        terms.append(term)
                        term = term.inputs[0].op
                    terms.append(term)
                    if term.type in family or (family is SUMS and term.type in PRODUCTS):
                        has_chain |= term.type in family or family is SUMS
                        terms += [source.op for source in term.inputs]
        names = [name_of(term) for term in terms] if has_chain else []
        return tuple(sorted(range(len(names)), key=names.__getitem__))

    def array(self, position: int) -> np.ndarray:
        value = self.constants[position]
        return (_small_array if len(value) <= LARGE_VALUE_BYTES else self._large_array)(value)

    @functools.cached_property
    def _large_array(self) -> functools._lru_cache_wrapper[np.ndarray]:
        return functools.cache(_array)

    def trait(self, position: int) -> tuple[int, float | None]:
        """A constant's rank, and its value if it is all zeros or all ones, which TensorFlow treats specially."""
        value = self.constants[position]
        return _small_trait(value) if len(value) <= LARGE_VALUE_BYTES else _trait(self.array(position))


def _sorted(attributes: Attributes) -> list[tuple[str, bytes]]:
    return sorted(attributes.items())


@functools.cache
def _is_float(dtype: bytes) -> bool:
    found = tf.as_dtype(blueprint.parse(dtype).type)
    return found.is_floating or found.is_complex


def _array(value: bytes) -> np.ndarray:
    return tf.make_ndarray(blueprint.parse(value).tensor)


def _trait(array: np.ndarray) -> tuple[int, float | None]:
    is_real_number = array.dtype.kind not in "iubOS"
    first = array.flat[0] if array.size and is_real_number else None
    return array.ndim, float(first.real) if first is not None and first in (0, 1) and (array == first).all() else None


_small_array = functools.lru_cache(256)(_array)


@functools.lru_cache(256)
def _small_trait(value: bytes) -> tuple[int, float | None]:
    return _trait(_small_array(value))
