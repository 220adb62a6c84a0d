"""Makes random ops draw from a seed that is fed with each call, so that every env can have its own stream."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from graphrt._tf.graph_defs import op_definition
from graphrt.freezing.nodes import Node, Nodes, control_inputs, data_inputs, type_attr

SEED = "graphrt_seed"
_STATELESS_TWINS = {
    "RandomStandardNormal": "StatelessRandomNormal",
    "RandomUniform": "StatelessRandomUniform",
    "RandomUniformInt": "StatelessRandomUniformInt",
    "TruncatedNormal": "StatelessTruncatedNormal",
    "Multinomial": "StatelessMultinomial",
}


def is_random(node: Node) -> bool:
    definition = op_definition(node.op)
    return bool(
        definition
        and definition.is_stateful
        and "seed2" in [attr.name for attr in definition.attr]
        and "Queue" not in node.op
        and not node.op.startswith("Cudnn")  # Its seed is for dropout, which inference leaves out.
    )


def unseedable(nodes: Nodes) -> list[str]:
    """Inside a loop one seed would give every iteration the same noise, and some ops have no stateless twin."""
    looped = nodes.in_loops()
    return [node.name for node in nodes if is_random(node) and (node.name in looped or node.op not in _STATELESS_TWINS)]


def feed_seeds(nodes: Nodes) -> bool:
    """Returns whether the graph now has the SEED placeholder, a pair of int64."""
    left_alone = set(unseedable(nodes))
    rewritten = [node for node in nodes if is_random(node) and node.name not in left_alone]
    for name in left_alone:  # A seed saved in the graph would give every worker the same noise.
        nodes[name].attr["seed"].i = nodes[name].attr["seed2"].i = 0
    int64 = type_attr(tf.int64)
    for index, node in enumerate(rewritten):
        nodes.put(SEED, "Placeholder", dtype=int64)
        offset = nodes.put_constant(f"{node.name}/seed_offset", np.array([index, 0], np.int64))
        seed = nodes.put(f"{node.name}/seed_", "AddV2", [SEED, offset], T=int64)
        arguments = data_inputs(node)
        arguments.insert(2 if node.op == "Multinomial" else 1, seed)
        attributes = {"dtype" if key == "Tout" else key: node.attr[key] for key in node.attr if "seed" not in key}
        nodes.put(node.name, _STATELESS_TWINS[node.op], arguments + control_inputs(node), Tseed=int64, **attributes)
    return bool(rewritten)
