"""Hidden ops that stand in for every later copy of one structure, with what varies fed to them."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections.abc import Iterable

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt._tf import direct_run
from graphrt._tf.deferred import blueprint
from graphrt._tf.deferred.backlog import LARGE_VALUE_BYTES, Backlog
from graphrt._tf.deferred.blueprint import Edge, type_attribute
from graphrt._tf.deferred.op import name_of
from graphrt.speedup.healing import draws, op_types
from graphrt.speedup.healing.drafts import Drafts
from graphrt.speedup.healing.rounding import Feeding
from graphrt.speedup.healing.structure import Structure
from graphrt.speedup.prepared import PreparedRun
from graphrt.speedup.state import SessionState

_PHILOX = 1
_numbers = itertools.count()


def _fingerprint(value: bytes) -> bytes:
    return value if len(value) <= LARGE_VALUE_BYTES else hashlib.sha256(value).digest()


class Constants:
    """Which of a structure's constants have been seen to vary, in value and in shape."""

    def __init__(self, structure: Structure) -> None:
        self._values = {position: _fingerprint(value) for position, value in structure.constants.items()}
        self._shapes = {position: structure.array(position).shape for position in structure.constants}
        self.varying: set[int] = set()
        self.any_shape: set[int] = set()

    def compare(self, structure: Structure) -> bool:
        """Whether more of them vary than did before."""
        before = len(self.varying) + len(self.any_shape)
        for position, value in structure.constants.items():
            if position in self.varying or _fingerprint(value) != self._values[position]:
                self.varying.add(position)
                if structure.array(position).shape != self._shapes[position]:
                    self.any_shape.add(position)
        return len(self.varying) + len(self.any_shape) > before


def _unsigned(seed: bytes) -> int:
    return blueprint.parse(seed).i % (1 << 64)


class Template:
    """Holds none of the ops that it was copied from."""

    def __init__(self, backlog: Backlog, structure: Structure, feeding: Feeding) -> None:
        """Raises ValueError for a structure whose random ops cannot be stood in for."""
        self._suffix = f"/graphrt_healed_{next(_numbers)}"
        drafts, self._fed = Drafts(structure, self._suffix), sorted(feeding.fed)
        own_feeds = [self._add_node(drafts, structure, feeding, each) for each in range(len(structure.nodes))]
        probes = draws.add_probes(structure, drafts)
        if probes is None:
            raise ValueError("a seeded random op in a loop or a nested branch")
        self._names = drafts.names
        made = backlog.add_hidden(drafts.blueprints)

        def tensors(edges: Iterable[Edge | None]) -> list[tf.Tensor]:
            return [(made.get(edge[0]) or backlog.find(edge[0])).outputs[edge[1]] for edge in edges if edge]

        added = [own_feeds[position] for position in self._fed + structure.seeded]
        self._feeds = tensors([*map(drafts.edge, structure.feeds), *added])
        self._tensors = tensors([*map(drafts.edge, structure.tensors), *probes])
        self._targets = [made.get(drafts.name(each)) or structure.op_at(each) for each in structure.targets]
        self._version = max(map(direct_run.op_number, made.values()))

    @staticmethod
    def _add_node(drafts: Drafts, structure: Structure, feeding: Feeding, position: int) -> Edge | None:
        """Returns the placeholder that it added, if any."""
        copy, op, feed = drafts.copy_of(position), structure.nodes[position].op, None
        if position in feeding.fed:
            # The optimizer trusts no shape of a feed, but does trust this op.
            shape, dtype = structure.array(position).shape, op.outputs[0].dtype
            feed = drafts.add_placeholder(f"{copy.name}/value", dtype)
            copy.type, copy.inputs = "EnsureShape", [feed]
            copy.attributes = _ensuring(dtype, [None] * len(shape) if position in feeding.any_shape else shape)
        elif position in structure.seeded:
            if copy.type not in op_types.STATELESS_TWINS:
                raise ValueError(f"a seeded {copy.type} op")
            key = np.array([_unsigned(copy.attributes["seed"])], np.uint64)
            feed = drafts.add_placeholder(f"{copy.name}/counter", tf.uint64)
            algorithm = drafts.add_constant(f"{copy.name}/algorithm", np.array(_PHILOX, np.int32))
            copy.inputs[1:1] = [drafts.add_constant(f"{copy.name}/key", key), feed, algorithm]
            copy.type = op_types.STATELESS_TWINS[copy.type]
            copy.attributes = {"dtype": type_attribute(op.outputs[0].dtype), "Tshape": copy.attributes["T"]}
        elif position in feeding.by_reciprocal:
            copy.inputs[1] = drafts.add(f"{copy.name}/by", "Reciprocal", dict(copy.attributes), [copy.inputs[1]])
            copy.type = "Mul"
        elif position in feeding.shielded and len(op.outputs) == 1:
            name, copy.name = copy.name, f"{copy.name}/plain"
            drafts.blueprints.append(copy)
            drafts.add(name, "EnsureShape", _ensuring(op.outputs[0].dtype, None), [(copy.name, 0)])
            return None
        drafts.blueprints.append(copy)
        return feed

    def run(
        self, session: tf.Session, state: SessionState, copy: Structure, arrays: list[np.ndarray]
    ) -> list[np.ndarray]:
        prepared = state.backend.prepared.get(self)
        if prepared is None:
            if state.backend.version < self._version:
                direct_run.extend(session)
            prepared = state.backend.prepared[self] = PreparedRun(session, self._feeds, self._tensors, self._targets)
        counters = [np.array([0, _unsigned(copy.nodes[each].attributes["seed2"])], np.uint64) for each in copy.seeded]
        try:
            values = prepared.run_raw([*arrays, *map(copy.array, self._fed), *counters])
        except tf.errors.OpError as error:
            failure = type(error)(None, None, self._in_terms_of(copy, error.message))
        else:
            draws.note(copy, iter(values[len(copy.tensors) :]), state)
            return values[: len(copy.tensors)]
        direct_run.raise_as_stock(session, failure)

    def _in_terms_of(self, copy: Structure, message: str) -> str:
        names = {own: name_of(node.op) for own, node in zip(self._names, copy.nodes, strict=True)}
        return re.sub(rf"([\w./>-]+{self._suffix})\b(/\w+)?", lambda found: names.get(found[1], found[0]), message)


def _ensuring(dtype: tf.DType, shape: Iterable[int | None] | None) -> blueprint.Attributes:
    wanted = tf.AttrValue(shape=tf.TensorShape(shape).as_proto())
    return {"T": type_attribute(dtype), "shape": wanted.SerializeToString()}
