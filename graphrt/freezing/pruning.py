"""Cuts a graph down to its outputs, without the side effects that control dependencies would pull in."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from graphrt._tf.graph_defs import op_definition
from graphrt.freezing.nodes import (
    CHECKS,
    PLACEHOLDERS,
    VARIABLES,
    Nodes,
    control_inputs,
    data_inputs,
    node_name,
    port,
    set_inputs,
    writes_variable,
)

_READS = VARIABLES | {"ReadVariableOp", "ResourceGather"}


def skip_pass_throughs(nodes: Nodes) -> None:
    """IdentityN ties each of a function's results to all the others, and Print would write at every step."""
    replacements = {}
    for node in nodes:
        if node.op == "IdentityN":
            for index, (source, dtype) in enumerate(zip(data_inputs(node), node.attr["T"].list.type, strict=True)):
                replacements[f"{node.name}:{index}"] = nodes.put(
                    port_name(node.name, index),
                    "Identity",
                    [source, *control_inputs(node)],
                    T=tf.compat.v1.AttrValue(type=dtype),
                )
        elif node.op == "Print":
            nodes.put(node.name, "Identity", [node.input[0], *control_inputs(node)], T=node.attr["T"])
    if replacements:
        nodes.redirect(replacements)


def port_name(identity_n: str, index: int) -> str:
    return f"{identity_n}/graphrt_{index}"


def needed_for(nodes: Nodes, outputs: Sequence[str]) -> set[str]:
    """Rewrite control dependencies, keeping those that steer control flow or check data; return what remains."""
    data = nodes.ancestors(outputs)
    impure = nodes.descendants(node.name for node in nodes if node.name not in data and _is_impure(nodes, node.name))
    checked = nodes.descendants((node.name for node in nodes if node.op in CHECKS), control=True)

    def stand_ins(references: list[str]) -> list[str]:
        """What must still come first: the nearest needed nodes, checks, and the gates of branches and loops."""
        found, seen, pending = [], set(), list(references)
        while pending:
            reference = pending.pop()
            if reference in seen:
                continue
            seen.add(reference)
            node = nodes[reference]
            usable = node.name not in impure
            loop_head = node.op == "Merge" and any(nodes[edge].op == "NextIteration" for edge in node.input)
            check = node.name in checked and node.op in CHECKS | {"Merge"}
            if node.op in ("Switch", "_SwitchN") and not reference.startswith("^"):
                if usable:
                    gate = f"{node.name}/graphrt_gate_{port(reference)}"
                    found.append(nodes.put(gate, "Identity", [reference], T=node.attr["T"]))
            elif node.name in data or (usable and (check or loop_head or node.op == "Enter")):
                found.append(node.name)
            elif node.op not in ("Merge", "Enter", "Exit"):
                pending += node.input
        return [f"^{name}" for name in sorted(found)]

    needed, pending = set(), list(map(node_name, outputs))
    while pending:
        node = nodes[pending.pop()]
        if node.name not in needed:
            needed.add(node.name)
            if controls := control_inputs(node):
                set_inputs(node, data_inputs(node) + stand_ins(controls))
            pending += map(node_name, node.input)
    return needed


def drop_orderings(nodes: Nodes) -> None:
    """With no branch or loop left, only a check still needs a control edge, and constants fold without them."""
    if not any(node.op in ("Switch", "_SwitchN", "Enter") for node in nodes):
        for node in nodes:
            if controls := control_inputs(node):
                set_inputs(node, data_inputs(node) + [edge for edge in controls if nodes[edge].op in CHECKS])


def _is_impure(nodes: Nodes, name: str) -> bool:
    node = nodes[name]
    definition = op_definition(node.op)
    if definition is None or node.op in PLACEHOLDERS or writes_variable(node):
        return True
    return definition.is_stateful and node.op not in CHECKS | _READS
