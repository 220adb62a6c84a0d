"""Gives values to what is no input: the user's constants, and the switches between training and inference."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphrt.errors import ModelError, UndecidedError
from graphrt.freezing import pruning, training, variables
from graphrt.freezing.branches import remove_dead_branches
from graphrt.freezing.nodes import VARIABLES, Nodes, port
from graphrt.freezing.static_values import StaticValues
from graphrt.loading import names
from graphrt.loading.candidates import describe
from graphrt.loading.source import Source
from graphrt.spec import Spec

KEEP_TRAINING = "is_training"


class Bindings(NamedTuple):
    by_user: set[str]
    keeps_training: bool
    switches: dict[str, np.ndarray]
    averages: set[str]  # Variables that follow a statistic of the batch.


def bind_constants(source: Source, constants: Mapping[Any, Any]) -> Bindings:
    """Bind the user's constants and every training switch, and remove the branches that this rules out."""
    nodes = source.nodes
    pruning.skip_pass_throughs(nodes)
    switches = training.find_switches(nodes)
    averages = {variable for variable, _ in training.moving_averages(nodes)}
    values, by_user, keeps_training = dict(switches), set(), False
    for key, value in constants.items():
        tensor = names.resolve(source, key, "constants", source.inputs)
        if tensor is None and key == KEEP_TRAINING:
            keeps_training = bool(value)
            if keeps_training:
                values |= {name: np.logical_not(off).astype(off.dtype) for name, off in switches.items()}
                source.told("The graph keeps its training behaviour.")
            continue
        if tensor is None:
            placeholders = [node.name for node in nodes if node.op.startswith("Placeholder")]
            raise ModelError(
                f"constants= names {key!r}, which isn't in the model. Its placeholders are: {', '.join(placeholders)}."
            )
        name = detach(nodes, tensor)
        value = _spec_of(nodes, tensor, value).convert(value, f"constants[{key!r}]")
        keeps_training |= bool(value != switches[name]) if name in switches else key == KEEP_TRAINING and bool(value)
        values[name] = value
        by_user.add(name)
        source.told(f"{name!r} is {value.tolist() if value.size == 1 else 'a constant'}.")
        if name not in nodes:
            nodes.put_constant(name, value)
            nodes.redirect({tensor: name})
    for name in switches.keys() - by_user if not keeps_training else ():
        source.proved(
            f"{name!r} is a training switch: {values[name].tolist()} turns dropout, noise or batch statistics off."
        )
    variables.bind(nodes, values)
    remove_dead_branches(nodes)
    return Bindings(by_user, keeps_training, switches, averages)


def detach(nodes: Nodes, tensor: str) -> str:
    """The name for a node that replaces this tensor: its own, unless its op may have other results too."""
    node = nodes[tensor]
    alone = node.op.startswith("Placeholder") or node.op in VARIABLES
    return node.name if alone else nodes.fresh_name(f"{node.name}_{port(tensor)}_given")


def _spec_of(nodes: Nodes, tensor: str, value: Any) -> Spec:
    if nodes[tensor].op in VARIABLES and (declared := variables.variable_spec(nodes[tensor])):
        return declared
    found = describe(nodes, {tensor: tensor})[0]
    return Spec([None] * np.ndim(value) if found.shape.rank is None else found.shape.as_list(), found.dtype)


def leave_training_mode(source: Source, results: Sequence[str], bindings: Bindings) -> None:
    """For a graph that was built for training, with no switch."""
    nodes, needed = source.nodes, source.nodes.ancestors(results)
    norms = 0 if bindings.keeps_training else training.use_moving_statistics(nodes, needed)
    dropouts = training.bypass_dropout(nodes, needed, bindings.by_user, even_if_active=not bindings.keeps_training)
    if norms + dropouts:
        done = f"The graph was built in training mode, so {norms} batch norm(s) and {dropouts} dropout(s) were switched"
        source.proved(f"{done} to inference.")
        source.warnings.append(
            f"{done} to inference. To keep them as they were, pass constants={{{KEEP_TRAINING!r}: True}}."
        )


def settle_flags(source: Source, needed: set[str], stored: Mapping[str, np.ndarray]) -> None:
    """A flag that is no proved switch keeps its value, unless its name makes that doubtful."""
    nodes, known = source.nodes, StaticValues(source.nodes)
    for node in training.flags(nodes):
        value = known.scalar(node.input[0]) if node.op == "PlaceholderWithDefault" else stored.get(node.name)
        if node.name not in needed or value is None or np.size(value) != 1:
            continue
        suggested = training.value_by_name(node.name)
        if suggested is not None and bool(value) != suggested and not source.settled:
            raise UndecidedError(
                f"The output depends on {node.name!r}, which is {bool(value)}. Its name suggests training, but it "
                f"switches no dropout or batch norm. Pass constants={{{node.name!r}: {suggested}}}, or {bool(value)}.",
                constants={node.name: suggested},
            )
        source.proved(f"{node.name!r} is no training switch, and keeps the graph's own value, {bool(value)}.")
