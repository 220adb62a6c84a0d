"""Removes the branches of tf.cond that bound switches have made unreachable."""

from __future__ import annotations

from collections.abc import Mapping

from graphrt.freezing.nodes import Nodes, control_inputs, data_inputs, node_name, port, set_inputs
from graphrt.freezing.static_values import StaticValues


class Reachability:
    """Which nodes never run, by TensorFlow's rule: a dead input kills a node, and a Merge needs one live input."""

    def __init__(self, nodes: Nodes, assumed: Mapping[str, float] | None = None) -> None:
        known = StaticValues(nodes, assumed)
        values = {node.name: known.scalar(node.input[1]) for node in nodes if node.op == "Switch"}
        self.taken = {name: int(bool(value)) for name, value in values.items() if value is not None}
        self.dead: set[str] = set()
        readers = nodes.consumers(control=True)
        pending = [reader for name in self.taken for reader in readers[name]]
        while pending:
            node = nodes[pending.pop()]
            if node.name in self.dead:
                continue
            if node.op == "Merge":
                dies = all(self.is_dead(edge) for edge in data_inputs(node) if nodes[edge].op != "NextIteration")
            else:
                dies = any(map(self.is_dead, node.input))
            if dies:
                self.dead.add(node.name)
                pending += readers[node.name]

    def is_dead(self, reference: str) -> bool:
        name = node_name(reference)
        untaken = name in self.taken and not reference.startswith("^") and port(reference) != self.taken[name]
        return untaken or name in self.dead


def remove_dead_branches(nodes: Nodes) -> None:
    reachability, known = Reachability(nodes), StaticValues(nodes)
    for node in nodes:
        if node.op == "Select" and (test := known.scalar(node.input[0])) is not None:
            nodes.put(node.name, "Identity", [node.input[1 if test else 2], *node.input[3:]], T=node.attr["T"])
    nodes.remove(reachability.dead)
    for node in nodes:
        if node.op == "Merge":
            set_inputs(node, [reference for reference in node.input if not reachability.is_dead(reference)])
            node.attr["N"].i = len(data_inputs(node))
            if node.attr["N"].i == 1:
                nodes.put(node.name, "Identity", node.input, T=node.attr["T"])
        elif node.name in reachability.taken:
            nodes.put(node.name, "Identity", [node.input[0], *control_inputs(node)], T=node.attr["T"])
    decided = reachability.taken.keys() - reachability.dead

    def source(reference: str) -> str:
        while node_name(reference) in decided:
            if control_inputs(nodes[reference]):
                return node_name(reference)
            reference = nodes[reference].input[0]
        return reference

    nodes.redirect({f"{name}:{side}": source(name) for name in decided for side in (0, 1)})
    readers = nodes.consumers(control=True)
    nodes.remove(name for name in decided if not readers[name])
