"""Keeps the stream of a seeded random op right when its first run was made by proxy.

The proxy run also fetches the op's inputs. If the op itself is ever given to that Session, it is run once on such
inputs and the result is dropped, so that its next run is its second.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt._tf import direct_run
from graphrt._tf.deferred.blueprint import Draw, Edge, type_attribute
from graphrt._tf.deferred.op import is_deferred
from graphrt.speedup.healing import op_types
from graphrt.speedup.healing.drafts import Drafts
from graphrt.speedup.healing.structure import Link, Structure
from graphrt.speedup.state import SessionState

_LARGE_INPUT = 64  # Of such an input only the shape matters.
_AFTER_LOOP = (-1, -1)
_SKIPPED = np.array([-1])  # No shape is this.


def has_drawn(op: tf.Operation, state: SessionState) -> bool:
    return state.serial in op.blueprint.draws if is_deferred(op) else op in state.drawn


def _branches(structure: Structure) -> list[frozenset[Link]]:
    """For each node, the predicates and branches under which it runs."""
    found: list[frozenset[Link]] = []
    for node in structure.nodes:
        ways = [frozenset({_AFTER_LOOP})] if node.type.endswith("Enter") else []
        for position, port in (*node.inputs, *((control, -1) for control in node.controls)):
            if 0 <= position < len(found):
                is_switch = structure.nodes[position].type.endswith("Switch") and port >= 0
                ways.append(found[position] | {(position, port)} if is_switch else found[position])
        combine = frozenset.intersection if node.type.endswith("Merge") and ways else frozenset().union
        found.append(combine(*ways))
    return found


def add_probes(structure: Structure, drafts: Drafts) -> list[Edge] | None:
    """What to fetch for `note`. None if it cannot be told how often each seeded op runs."""
    probes, branches = [], _branches(structure) if structure.seeded else []
    for position in structure.seeded:
        node, name = structure.nodes[position], drafts.name(position)
        if _AFTER_LOOP in branches[position]:
            return None
        under = {(structure.nodes[switch].inputs[1], port) for switch, port in branches[position]}
        takes_only_shape = node.type in op_types.STATELESS_TWINS and len(node.inputs) == 1
        if node.controls or len(under) > takes_only_shape:
            return None
        for index, (link, tensor) in enumerate(zip(node.inputs, node.op.inputs, strict=True)):
            of_type = {"T": type_attribute(tensor.dtype)}
            probe = drafts.add(f"{name}/probe_{index}", "Identity", of_type, [drafts.edge(link)])
            for predicate, port in under:
                skipped = drafts.add_constant(f"{name}/skipped", _SKIPPED.astype(tensor.dtype.as_numpy_dtype))
                switch, _ = drafts.add(f"{name}/switch", "Switch", of_type, [skipped, drafts.edge(predicate)])
                pair = {**of_type, "N": tf.AttrValue(i=2).SerializeToString()}
                probe = drafts.add(f"{name}/merge", "Merge", pair, [probe, (switch, 1 - port)])
            probes.append(probe)
    return probes


def note(structure: Structure, probed: Iterator[np.ndarray], state: SessionState) -> None:
    for position in structure.seeded:
        node = structure.nodes[position]
        inputs = [np.asarray(next(probed)) for _ in node.inputs]
        if node.type in op_types.STATELESS_TWINS and inputs[0].tolist() == [-1]:
            continue
        draw: Draw = [value.shape if value.size > _LARGE_INPUT else value.tolist() for value in inputs]
        if is_deferred(node.op):
            node.op.blueprint.draws[state.serial] = draw
        else:
            state.drawn[node.op] = draw


def replay(session: tf.Session, drawn: dict[tf.Operation, Draw]) -> None:
    feeds = {}
    for op, draw in drawn.items():
        for tensor, value in zip(op.inputs, draw, strict=True):
            filler, dtype = b"" if tensor.dtype == tf.string else 1, tensor.dtype.as_numpy_dtype
            feeds[tensor] = np.full(value, filler, dtype) if isinstance(value, tuple) else np.array(value, dtype)
    direct_run.run_plainly(session, feeds, [], list(drawn))
