"""Puts a graph into inference mode, whether training hangs on a switch or was built in."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt.freezing.branches import Reachability, scalar_value
from graphrt.freezing.nodes import PLACEHOLDERS, VARIABLES, Node, Nodes, node_name, port, set_inputs

_TRAINS = re.compile(r"train|learning_?phase|(^|_)phase", re.IGNORECASE)
_INFERS = re.compile(r"(^|_|is)(test|infer|eval)", re.IGNORECASE)
_BATCH_NORM = re.compile(r"batch_?norm|(^|[/_])bn[\d/_]", re.IGNORECASE)
_PER_ITEM_NORM = re.compile(r"(layer|instance|group)_?norm", re.IGNORECASE)


def _is_fused_training(node: Node) -> bool:
    return node.op.startswith("FusedBatchNorm") and "Grad" not in node.op and node.attr["is_training"].b


def uses_batch_statistics(node: Node) -> bool:
    """A hint only: layer norm is sometimes built from the same ops."""
    moments = node.op == "Mean" and "moments" in node.name and bool(_BATCH_NORM.search(node.name))
    return (moments or _is_fused_training(node)) and not _PER_ITEM_NORM.search(node.name)


def _only_for_training(node: Node) -> bool:
    drops_out = "Random" in node.op and "dropout" in node.name.lower()
    return drops_out or uses_batch_statistics(node) or "AssignMovingAvg" in node.name


def find_switches(nodes: Nodes) -> dict[str, np.ndarray]:
    """Each training switch, with the value that means inference. What it turns off counts for more than its name."""
    switches = {}
    for node in nodes:
        if node.op not in PLACEHOLDERS | VARIABLES or node.attr["shape"].shape.dim:
            continue
        dtype, word = tf.as_dtype(node.attr["dtype"].type), node.name.rpartition("/")[2]
        value = None
        if dtype == tf.bool:
            value = _value_that_stops_training(nodes, node.name)
            if value is None and bool(_TRAINS.search(word)) != bool(_INFERS.search(word)):
                value = bool(_INFERS.search(word))
        elif "learning_phase" in word:
            value = False
        if value is not None:
            switches[node.name] = np.asarray(value, dtype.as_numpy_dtype)
    return switches


def _value_that_stops_training(nodes: Nodes, name: str) -> bool | None:
    assumed = {reader.name for reader in nodes if reader.op == "ReadVariableOp" and reader.input[0] == name} | {name}
    dead = {value: Reachability(nodes, dict.fromkeys(assumed, value)).dead for value in (False, True)}
    stops = [value for value in dead if any(_only_for_training(nodes[gone]) for gone in dead[value] - dead[not value])]
    return stops[0] if len(stops) == 1 else None


def use_moving_statistics(nodes: Nodes, needed: set[str]) -> int:
    """Make batch norms read the averages that their update ops maintain. Returns how many were changed."""
    fused: dict[str, dict[int, str]] = {}
    changed = set()
    for variable, statistic in _averaged_statistics(nodes):
        node = nodes[statistic]
        if node.name not in needed:
            continue
        if _is_fused_training(node):
            fused.setdefault(node.name, {})[port(statistic)] = variable
        elif "moments" in node.name and node.op == "Squeeze":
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


def _averaged_statistics(nodes: Nodes) -> list[tuple[str, str]]:
    """Every update has the form `variable -= (variable - statistic) * rate`."""
    pairs = []
    for node in nodes:
        if node.op == "Sub" and nodes[variable := node_name(nodes.origin(node.input[0]))].op in VARIABLES:
            statistic = nodes.origin(node.input[1])
            while nodes[statistic].op in ("Mul", "Cast"):  # Keras undoes Bessel's correction.
                statistic = nodes.origin(nodes[statistic].input[0])
            if "AssignMovingAvg" in node.name and not variable.endswith("biased"):
                pairs.append((variable, statistic))
    return pairs


def _read(nodes: Nodes, variable: str) -> str:
    if nodes[variable].op != "VarHandleOp":
        return variable
    return nodes.put(f"{variable}/graphrt_read", "ReadVariableOp", [variable], dtype=nodes[variable].attr["dtype"])


def bypass_dropout(nodes: Nodes, needed: set[str], bound: set[str], even_if_active: bool) -> int:
    """Take out dropouts that keep everything, and active ones whose rate the user didn't set. Counts the latter."""
    active = 0
    for node in nodes.among(needed):
        scaled = _dropout_scaling(nodes, node)
        if scaled is None:
            continue
        rate_from = nodes.ancestors([scaled.input[1]])
        defaults: dict[str, Any] = {
            name: scalar_value(nodes, nodes[name].input[0])
            for name in rate_from
            if nodes[name].op == "PlaceholderWithDefault"
        }
        factor = scalar_value(nodes, scaled.input[1], defaults)
        if factor == 1 or (factor is not None and even_if_active and not bound & rate_from):
            nodes.put(node.name, "Identity", [scaled.input[0]], T=node.attr["T"])
            active += int(factor != 1)
    return active


def _dropout_scaling(nodes: Nodes, node: Node) -> Node | None:
    """For the last op of any version's tf.nn.dropout, the op that scales its input by 1 / keep_prob."""
    if node.op not in ("Mul", "SelectV2") or "dropout" not in node.name.lower():
        return None
    scaled, mask = (nodes[node.input[index]] for index in ((0, 1) if node.op == "Mul" else (1, 0)))
    if mask.op == "Cast":
        mask = nodes[mask.input[0]]
    return scaled if mask.op in ("Floor", "GreaterEqual") and scaled.op in ("Mul", "RealDiv") else None
