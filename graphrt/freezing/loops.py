"""Writes out v1 loops whose number of steps is known, so that they run fast, convert, and can be reasoned about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import tensorflow as tf

from graphrt.freezing import tensor_arrays
from graphrt.freezing.nodes import CHECKS, Node, Nodes, data_inputs, node_name, port, set_inputs
from graphrt.freezing.static_values import StaticValues, shapes_in
from graphrt.spec import Shape

_MOST_NODES = 1200  # In one written-out loop. Beyond that, loading takes longer than the calls gain.
_MOST_STEPS = 4096
_FRAME = {"Enter", "Merge", "Switch", "NextIteration", "LoopCond"}


class LoopVariable(NamedTuple):
    enter: Node
    merge: Node
    next: str  # The tensor that the next step takes.
    exit: str | None


class Loop(NamedTuple):
    name: str
    members: list[Node]
    condition: Node
    variables: list[LoopVariable]


def find_loops(nodes: Nodes) -> list[Loop]:
    """Those that neither hold nor lie in another."""
    enters = defaultdict(list)
    for node in nodes:
        if node.op == "Enter":
            enters[node.attr["frame_name"].s.decode(errors="replace")].append(node.name)
    readers = nodes.consumers(control=True) if enters else {}
    inside = {name: nodes.descendants(names, stop_at={"Exit"}, readers=readers) for name, names in enters.items()}
    nested = {name for a in enters for b in enters if a != b and inside[a] & set(enters[b]) for name in (a, b)}
    exits = {
        node_name(nodes[node.input[0]].input[0]): node.name
        for node in nodes
        if node.op == "Exit" and nodes[node.input[0]].op == "Switch"
    }
    loops = []
    for name in enters:
        members = nodes.among(inside[name])
        conditions = [node for node in members if node.op == "LoopCond"]
        variables = [
            LoopVariable(nodes[node.input[0]], node, nodes[node.input[1]].input[0], exits.get(node.name))
            for node in members
            if node.op == "Merge" and [nodes[edge].op for edge in data_inputs(node)] == ["Enter", "NextIteration"]
        ]
        if name not in nested and len(conditions) == 1:
            loops.append(Loop(name, members, conditions[0], variables))
    return loops


def count_steps(nodes: Nodes, loop: Loop, shape_of: Callable[[str], Shape | None]) -> int | None:
    outside = StaticValues(nodes, shape_of=shape_of)
    counted = nodes.ancestors([loop.condition.name])
    counters = [variable for variable in loop.variables if variable.merge.name in counted]
    fixed = {
        node.name: value
        for node in loop.members
        if node.op in ("Enter", "Const") and node.name in counted and (value := outside.partial(node.name)) is not None
    }
    state = {variable.merge.name: fixed.get(variable.enter.name) for variable in counters}
    for count in range(_MOST_STEPS):
        values = StaticValues(
            nodes, fixed | {name: value for name, value in state.items() if value is not None}, shape_of
        )
        goes_on = values.scalar(loop.condition.name)
        if not goes_on:
            return None if goes_on is None else count
        state = {variable.merge.name: values.partial(variable.next) for variable in counters}
    return None


def unroll(nodes: Nodes, roots: list[str], fed: Mapping[str, Shape], sketch: bool = False) -> list[tuple[Loop, int]]:
    """Gives the loops whose steps were counted, and the counts.

    A sketch is only for reasoning: it has just enough steps for a value to pass through every loop variable.
    """
    counted: dict[str, tuple[Loop, int]] = {}
    while loops := [loop for loop in find_loops(nodes) if loop.name not in counted]:
        shape_of, before = shapes_in(nodes.tensors(roots, fed), nodes), len(counted)
        for loop in loops:
            steps = count_steps(nodes, loop, _or_unknown(shape_of))
            if steps is not None:
                counted[loop.name] = loop, steps
                work = sum(node.op not in _FRAME | {"Identity", "Const"} for node in loop.members)
                changing = sum(_changes(nodes, variable) for variable in loop.variables)
                if sketch or steps == 1 or steps * work <= _MOST_NODES:
                    _write_out(nodes, loop, min(steps, changing + 1) if sketch else steps)
        if len(counted) == before:
            break
        tensor_arrays.resolve(nodes, StaticValues(nodes, shape_of=_or_unknown(shape_of)), sketch)
        nodes.keep_only(roots)
    return list(counted.values())


def _or_unknown(shape_of: Callable[[str], Shape | None]) -> Callable[[str], Shape | None]:
    def guarded(tensor: str) -> Shape | None:
        try:
            return shape_of(tensor)
        except KeyError:  # A node that is newer than the scratch graph, or needed only by a check.
            return None

    return guarded


def _write_out(nodes: Nodes, loop: Loop, steps: int) -> None:
    merges = {variable.merge.name for variable in loop.variables}
    names = {node.name for node in loop.members if node.op not in ("Enter", "NextIteration", "LoopCond")}
    switches = {node.name for node in nodes if node.op == "Switch" and nodes[node.input[1]].op == "LoopCond"}
    # Without a branch anywhere, control edges steer nothing, and most of a lowered loop is such edges and Identity.
    is_plain = all(node.name in switches for node in nodes if node.op in ("Switch", "_SwitchN"))
    repeated = [node for node in nodes.in_order(sorted(names)) if node.name in names]
    passed_on: dict[str, str] = {}

    def in_step(reference: str, step: int) -> str:
        name = node_name(reference)
        if name not in names:
            return reference
        if reference.startswith("^"):
            return f"^{name}/step_{step}"
        return passed_on.get(name) or f"{name}/step_{step}:{0 if name in switches else port(reference)}"

    current = {variable.merge.name: variable.enter.name for variable in loop.variables}
    for step in range(steps):
        for node in repeated:
            name, edges = f"{node.name}/step_{step}", list(node.input)
            if is_plain:
                edges = [edge for edge in edges if not edge.startswith("^") or nodes[edge].op in CHECKS]
            if node.name in merges or node.name in switches or (node.op == "Identity" and len(edges) == 1):
                source = current[node.name] if node.name in merges else in_step(edges[0], step)
                if is_plain:
                    passed_on[node.name] = source
                else:
                    nodes.put(name, "Identity", [source], T=node.attr["T"])
            elif not (step and node.name in passed_on):
                nodes.put(name, node.op, [in_step(edge, step) for edge in edges], **node.attr)
                if node.op == "Const" and not edges:
                    passed_on[node.name] = name
        current = {variable.merge.name: in_step(variable.next, step) for variable in loop.variables}
    for variable in loop.variables:
        if variable.exit:
            nodes.put(variable.exit, "Identity", [current[variable.merge.name]], T=variable.merge.attr["T"])
    for node in loop.members:
        if node.op == "Enter":
            nodes.put(node.name, "Identity", node.input, T=node.attr["T"])
    gone = {node.name for node in loop.members if node.op != "Enter"}
    nodes.remove(gone)
    for node in nodes:
        if any(node_name(edge) in gone for edge in node.input):
            set_inputs(node, [edge for edge in node.input if node_name(edge) not in gone])


def _changes(nodes: Nodes, variable: LoopVariable) -> bool:
    return nodes.origin(variable.next) != f"{variable.merge.name}:0"


def carries_values(nodes: Nodes, variable: LoopVariable) -> bool:
    """Whether a loop variable holds floats that its steps change, and is no counter, weight or TensorArray."""
    is_flow = nodes[nodes.origin(variable.enter.input[0])].op.startswith("TensorArray")
    return _changes(nodes, variable) and not is_flow and tf.as_dtype(variable.merge.attr["T"].type).is_floating
