"""Turns a variable that a call updates into a value that goes in and a new value that comes out."""

from __future__ import annotations

from graphrt.freezing.nodes import VARIABLES, Node, Nodes, control_inputs, data_inputs, node_name, writes_variable

_NEW_VALUE = {
    "Assign": "Identity",
    "AssignVariableOp": "Identity",
    "AssignAdd": "Add",
    "AssignAddVariableOp": "Add",
    "AssignSub": "Sub",
    "AssignSubVariableOp": "Sub",
}


def writers(nodes: Nodes, among: set[str]) -> dict[str, list[Node]]:
    """By variable."""
    found: dict[str, list[Node]] = {}
    for node in nodes.among(among):
        if writes_variable(node) and (target := nodes[nodes.origin(node.input[0])]).op in VARIABLES:
            found.setdefault(target.name, []).append(node)
    return found


def can_separate(nodes: Nodes, writes: list[Node]) -> bool:
    """One plain assignment, outside any branch or loop."""
    reference = writes[0].input[0]
    while nodes[reference].op == "Identity":
        reference = nodes[reference].input[0]
    return len(writes) == 1 and writes[0].op in _NEW_VALUE and nodes[reference].op in VARIABLES


def separate(nodes: Nodes, variable: str, write: Node) -> str:
    """Gives the new value, which whatever ran after the write now reads. Everything else reads the old one."""
    dtype, later = nodes[variable].attr["dtype"], nodes.descendants([write.name], control=True) - {write.name}
    is_resource, readers = nodes[variable].op == "VarHandleOp", nodes.consumers()
    aliases = [variable]
    for alias in aliases:
        for node in map(nodes.__getitem__, readers[alias]):
            if is_resource and node.op == "ReadVariableOp" and node.name in later:
                nodes.put(node.name, "Identity", [write.name, *control_inputs(node)], T=dtype)
            elif node.name in later and not is_resource and not writes_variable(node):
                node.input[:] = [
                    write.name if edge in data_inputs(node) and node_name(edge) == alias else edge
                    for edge in node.input
                ]
            elif node.op == "Identity":
                aliases.append(node.name)
    old = nodes.put(f"{write.name}/graphrt_old", "ReadVariableOp", [variable], dtype=dtype) if is_resource else variable
    operands = [write.input[1]] if _NEW_VALUE[write.op] == "Identity" else [old, write.input[1]]
    return nodes.put(write.name, _NEW_VALUE[write.op], operands + control_inputs(write), T=dtype) + ":0"
