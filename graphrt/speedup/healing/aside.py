"""Runs fresh ops as they are, in a graph and a Session that last for this one run.

Slower than a template, but exact for any arithmetic and any random op: the optimizer sees the same ops under the same
names. The variables that the run needs are copied in, and back out if it may have changed them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt._tf import direct_run
from graphrt._tf.deferred import blueprint
from graphrt._tf.deferred.backlog import Backlog
from graphrt._tf.deferred.blueprint import Blueprint, type_attribute
from graphrt._tf.deferred.op import name_of
from graphrt._tf.listener import housekeeping
from graphrt.speedup.healing import draws, op_types
from graphrt.speedup.healing.drafts import Drafts
from graphrt.speedup.healing.structure import Structure
from graphrt.speedup.resolved_run import ResolvedRun
from graphrt.speedup.state import SessionState

_MOST_COPIED_BYTES = 256 << 20


class _Access(NamedTuple):
    value: tf.Tensor
    new_value: tf.Tensor
    write: tf.Operation


def _add_access(variable: tf.Operation, add: Callable[[list[Blueprint]], dict[str, tf.Operation]]) -> _Access:
    name, dtype = name_of(variable), type_attribute(variable.get_attr("dtype"))
    read, new, write = (f"{name}/graphrt_healed_{part}" for part in ("read", "new", "write"))
    if variable.type == "VarHandleOp":
        reader, writer, reading, writing = "ReadVariableOp", "AssignVariableOp", {"dtype": dtype}, {"dtype": dtype}
    else:
        reader, writer, reading = "Identity", "Assign", {"T": dtype}
        writing = {**reading, "validate_shape": tf.AttrValue(b=False).SerializeToString()}
    made = add([
        Blueprint(read, reader, reading, [(name, 0)], [], []),
        Blueprint(new, "Placeholder", {"dtype": dtype}, [], [], []),
        Blueprint(write, writer, writing, [(name, 0), (new, 0)], [], []),
    ])
    return _Access(made[read].outputs[0], made[new].outputs[0], made[write])


def _may_write(reader: tf.Operation, variable: tf.Operation) -> bool:
    if variable.type == "VarHandleOp":
        return reader.type not in op_types.READS
    return any(argument.is_ref for argument in reader.op_def.input_arg)


class Aside:
    def __init__(self, backlog: Backlog) -> None:
        self._backlog = backlog
        self._accesses: dict[tf.Operation, _Access] = {}

    def run(
        self, session: tf.Session, state: SessionState, resolved: ResolvedRun, arrays: list[np.ndarray]
    ) -> list[np.ndarray] | None:
        """None, with nothing changed, if the run must take the stock path. So it does to report an error."""
        with self._backlog.lock:
            whole = Structure(resolved, known=0)
        if whole.obstacle or session.sess_str or not self._is_self_contained(whole, state):
            return None
        variables = [node.op for node in whole.nodes if node.type in op_types.VARIABLES]
        written = {
            source: None
            for node in whole.nodes for position, _ in node.inputs
            if (source := whole.op_at(position)).type in op_types.VARIABLES and _may_write(node.op, source)
        }
        if written and not state.thread:  # Copying back would undo another thread's update.
            return None
        drafts = Drafts(whole, "")
        drafts.blueprints += map(drafts.copy_of, range(len(whole.nodes)))
        probes = draws.add_probes(whole, drafts)
        if probes is None:
            return None
        try:
            values = self._read(session, state, variables)
            with housekeeping():
                graph = tf.Graph()
                made = blueprint.add_blueprints(graph, drafts.blueprints, graph.get_operation_by_name)
                add = functools.partial(blueprint.add_blueprints, graph, outside=made.__getitem__)
                copies = {variable: _add_access(variable, add) for variable in variables}
                with tf.Session(graph=graph, config=state.backend.config) as other:
                    direct_run.extend(other)
                    _write(other, list(copies.values()), values)
                    feeds = [made[name].outputs[port] for name, port in map(drafts.edge, whole.feeds)]
                    tensors = [made[name].outputs[port] for name, port in (*map(drafts.edge, whole.tensors), *probes)]
                    targets = [made[drafts.name(target)] for target in whole.targets]
                    results = direct_run.run_plainly(other, dict(zip(feeds, arrays, strict=True)), tensors, targets)
                    values = direct_run.run_plainly(other, {}, [copies[variable].value for variable in written], [])
        except (tf.errors.OpError, ValueError):
            return None
        _write(session, [self._accesses[variable] for variable in written], values)
        draws.note(whole, iter(results[len(whole.tensors) :]), state)
        return results[: len(whole.tensors)]

    @staticmethod
    def _is_self_contained(whole: Structure, state: SessionState) -> bool:
        size = sum(map(len, whole.constants.values()))
        for node in whole.nodes:
            if not op_types.keeps_only_variables(node.type) or op_types.touches_files(node.type):
                return False
            if node.type in op_types.VARIABLES:
                if direct_run.op_number(node.op) > state.backend.version:
                    return False
                size += (tf.TensorShape(node.op.get_attr("shape")).num_elements() or 0) * node.op.get_attr("dtype").size
        is_fresh = all(direct_run.op_number(whole.op_at(each)) > state.backend.version for each in whole.seeded)
        return is_fresh and size <= _MOST_COPIED_BYTES

    def _read(self, session: tf.Session, state: SessionState, variables: list[tf.Operation]) -> list[np.ndarray]:
        with self._backlog.lock:
            for variable in variables:
                if variable not in self._accesses:
                    self._accesses[variable] = _add_access(variable, self._backlog.add_hidden)
        accesses = [self._accesses[variable] for variable in variables]
        if any(direct_run.op_number(access.write) > state.backend.version for access in accesses):
            direct_run.extend(session)
        return direct_run.run_plainly(session, {}, [access.value for access in accesses], [])


def _write(session: tf.Session, accesses: list[_Access], values: list[np.ndarray]) -> None:
    feeds = {
        access.new_value: np.asarray(value, access.new_value.dtype.as_numpy_dtype)
        for access, value in zip(accesses, values, strict=True)
    }
    direct_run.run_plainly(session, feeds, [], [access.write for access in accesses])
