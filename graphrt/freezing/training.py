"""Puts a graph into inference mode, whether training hangs on a switch or was built in."""

from __future__ import annotations

import re

import numpy as np
import tensorflow as tf

from graphrt.freezing.branches import Reachability
from graphrt.freezing.nodes import PLACEHOLDERS, VARIABLES, Node, Nodes, data_inputs, node_name, port, set_inputs
from graphrt.freezing.sampling import is_random
from graphrt.freezing.static_values import StaticValues

_TRAINS = re.compile(r"(is_?|in_|_)?(train(ing)?(_?(mode|phase|flag))?|(keras_)?learning_?phase|phase(_?train)?)", re.I)
_INFERS = re.compile(r"(is_?)?(test(ing)?|infer(ence)?|eval)(_?(mode|phase))?", re.I)
_SUFFIX = re.compile(r"(_(ph|pl|placeholder|op|\d+))+$")


def value_by_name(name: str) -> bool | None:
    """The value that a flag's name suggests for inference. It can back up the structure, or raise a question."""
    word = _SUFFIX.sub("", name.rpartition("/")[2])
    return False if _TRAINS.fullmatch(word) else True if _INFERS.fullmatch(word) else None


def flags(nodes: Nodes) -> list[Node]:
    """Scalar placeholders and variables that could be a switch. Keras's learning phase can be a number."""
    return [
        node
        for node in nodes
        if node.op in PLACEHOLDERS | VARIABLES and not node.attr["shape"].shape.dim
        if node.attr["dtype"].type == tf.bool.as_datatype_enum or value_by_name(node.name) is not None
    ]


def find_switches(nodes: Nodes) -> dict[str, np.ndarray]:
    """Each flag that turns off dropout or batch statistics, with the value that does so."""
    switches = {}
    for node in flags(nodes):
        value = _value_that_stops_training(nodes, node.name)
        if value is not None:
            switches[node.name] = np.asarray(value, tf.as_dtype(node.attr["dtype"].type).as_numpy_dtype)
    return switches


def _value_that_stops_training(nodes: Nodes, name: str) -> bool | None:
    off = {value: _switched_off(nodes, name, value) for value in (False, True)}
    only = {value: nodes.among(off[value] - off[not value]) for value in off}
    known = StaticValues(nodes)
    stops = [value for value in off if any(_only_for_training(nodes, node, known) for node in only[value])]
    if not stops:  # Noise alone may be the model's purpose, so here the name has to agree.
        stops = [value for value in off if value == value_by_name(name) and any(map(is_random, only[value]))]
    return stops[0] if len(stops) == 1 else None


def _switched_off(nodes: Nodes, name: str, value: bool) -> set[str]:
    """The nodes that have no effect under this value of a flag."""
    reachability = Reachability(nodes, {name: value})
    known = StaticValues(nodes, {name: value}, is_dead=reachability.is_dead)
    off = set(reachability.dead)
    read = {
        node_name(edge)
        for node in nodes
        if node.name not in off
        for edge in node.input
        if not reachability.is_dead(edge)
    }
    for node in nodes:
        if node.name in reachability.taken and node.name not in read:
            off |= _just_before(nodes, node.input[0])
        elif node.op in ("Select", "SelectV2") and (test := known.scalar(node.input[0])) is not None:
            off |= _just_before(nodes, node.input[2 if test else 1])
        elif (scaled := _dropout_scaling(nodes, node)) and known.scalar(scaled.input[1]) == 1:
            off.add(node.name)
    return off


def _just_before(nodes: Nodes, reference: str) -> set[str]:
    """A branch's value may be computed outside the branch. A layer's input is not: it is shared with the other."""
    node = nodes[nodes.origin(reference)]
    return {node.name} | (_just_before(nodes, node.input[0]) if node.op in ("Squeeze", "Reshape") else set())


def _is_fused_training(node: Node) -> bool:
    return node.op.startswith("FusedBatchNorm") and "Grad" not in node.op and node.attr["is_training"].b


def _is_batch_statistic(node: Node, known: StaticValues) -> bool:
    return _is_fused_training(node) or (node.op == "Mean" and 0 in (known.integers(node.input[1]) or ()))


def _only_for_training(nodes: Nodes, node: Node, known: StaticValues) -> bool:
    is_update = node.op.startswith("AssignSub") and _averaged_statistic(nodes, node, known)
    return bool(_is_batch_statistic(node, known) or is_update or _dropout_scaling(nodes, node))


def _averaged_statistic(nodes: Nodes, update: Node, known: StaticValues) -> str | None:
    """The batch statistic in `variable -= (variable - statistic) * rate`."""
    step = nodes[nodes.origin(update.input[1])]
    difference = nodes[nodes.origin(step.input[0])] if step.op == "Mul" else step
    if difference.op != "Sub" or nodes.origin(difference.input[0]) != nodes.origin(update.input[0]):
        return None
    statistic = nodes.origin(difference.input[1])
    while nodes[statistic].op in ("Mul", "Cast"):  # Keras undoes Bessel's correction.
        statistic = nodes.origin(nodes[statistic].input[0])
    ways = data_inputs(nodes[statistic]) if nodes[statistic].op == "Merge" else [statistic]
    made_by = (nodes[name] for way in ways for name in _just_before(nodes, way))
    return statistic if any(_is_batch_statistic(node, known) for node in made_by) else None


def moving_averages(nodes: Nodes) -> list[tuple[str, str]]:
    """Each variable that averages a statistic of the batch, with that statistic."""
    known = StaticValues(nodes)
    return [
        (node_name(nodes.origin(node.input[0])), statistic)
        for node in nodes
        if node.op.startswith("AssignSub") and (statistic := _averaged_statistic(nodes, node, known))
    ]


def use_moving_statistics(nodes: Nodes, needed: set[str]) -> int:
    """Make batch norms read the averages that their update ops maintain. Returns how many were changed."""
    fused: dict[str, dict[int, str]] = {}
    changed = set()
    for variable, statistic in moving_averages(nodes):
        node = nodes[statistic]
        if node.name not in needed or variable.endswith("biased"):  # That one is only a step towards the average.
            continue
        if _is_fused_training(node):
            fused.setdefault(node.name, {})[port(statistic)] = variable
        elif node.op == "Squeeze":
            nodes.put(node.name, "Identity", [_read(nodes, variable)], T=node.attr["T"])
            changed.add(node.name.rpartition("/")[0])
    for node in nodes.among(needed):
        if not _is_fused_training(node):
            continue
        own = {index: node_name(nodes.origin(node.input[index + 2])) for index in (1, 2)}
        averages = own if all(nodes[name].op in VARIABLES for name in own.values()) else fused.get(node.name, {})
        if averages.keys() == {1, 2}:
            node.attr["is_training"].b = False
            set_inputs(node, [*node.input[:3], _read(nodes, averages[1]), _read(nodes, averages[2]), *node.input[5:]])
            changed.add(node.name)
    return len(changed)


def _read(nodes: Nodes, variable: str) -> str:
    if nodes[variable].op != "VarHandleOp":
        return variable
    return nodes.put(f"{variable}/graphrt_read", "ReadVariableOp", [variable], dtype=nodes[variable].attr["dtype"])


def bypass_dropout(nodes: Nodes, needed: set[str], bound: set[str], even_if_active: bool) -> int:
    """Take out dropouts that keep everything, and active ones whose rate the user didn't set. Counts the latter."""
    active, plain = 0, StaticValues(nodes)
    defaults = {node.name: plain.scalar(node.input[0]) for node in nodes if node.op == "PlaceholderWithDefault"}
    known = StaticValues(nodes, {name: value for name, value in defaults.items() if value is not None})
    for node in nodes.among(needed):
        scaled = _dropout_scaling(nodes, node)
        if scaled is None or (factor := known.scalar(scaled.input[1])) is None:
            continue
        if factor == 1 or (even_if_active and not bound & nodes.ancestors([scaled.input[1]])):
            nodes.put(node.name, "Identity", [scaled.input[0]], T=node.attr["T"])
            active += int(factor != 1)
    return active


def _dropout_scaling(nodes: Nodes, node: Node) -> Node | None:
    """For the last op of any version's tf.nn.dropout, the op that scales its input by 1 / keep_prob."""
    if node.op not in ("Mul", "SelectV2"):
        return None
    scaled, mask = (nodes[node.input[index]] for index in ((0, 1) if node.op == "Mul" else (1, 0)))
    if mask.op == "Cast":
        mask = nodes[mask.input[0]]
    is_dropout = mask.op in ("Floor", "GreaterEqual") and scaled.op in ("Mul", "RealDiv") and _is_drawn(nodes, mask)
    return scaled if is_dropout else None


def _is_drawn(nodes: Nodes, node: Node, depth: int = 4) -> bool:
    if "RandomUniform" in node.op:
        return True
    passes_on = node.op in ("Floor", "GreaterEqual", "Add", "AddV2", "Mul")
    return passes_on and depth > 0 and any(_is_drawn(nodes, nodes[edge], depth - 1) for edge in data_inputs(node))
