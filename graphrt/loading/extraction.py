"""From a Source to the frozen graph between one input and one output."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from graphrt.errors import ModelError
from graphrt.freezing import pruning, safety, training, variables
from graphrt.freezing.branches import remove_dead_branches
from graphrt.freezing.nodes import VARIABLES, Nodes, node_name, port, type_attr
from graphrt.loading import names
from graphrt.loading.candidates import Candidate, describe, find_outputs, listing, observation_inputs, open_inputs
from graphrt.loading.source import Request, Source
from graphrt.runtime.weights import checked
from graphrt.spec import Spec

KEEP_TRAINING = "is_training"
_MOST_BYTES = 2**31 - 2**24  # A GraphDef is one protobuf message.


class Extracted(NamedTuple):
    nodes: Nodes
    input: Candidate
    output: str
    output_name: str
    keeps_training: bool
    notes: list[str]


class Bindings(NamedTuple):
    by_user: set[str]
    keeps_training: bool


def bind_constants(source: Source, constants: Any) -> Bindings:
    """Bind the user's constants and every training switch, and remove the branches that this rules out."""
    nodes = source.nodes
    pruning.skip_pass_throughs(nodes)
    values = training.find_switches(nodes)
    by_user, keeps_training = set(), False
    for key, value in constants.items():
        tensor = names.resolve(source, key, "constants", source.inputs)
        if tensor is None and key == KEEP_TRAINING and not source.built_for_inference:
            keeps_training = bool(value)
            if keeps_training:
                values = {name: np.logical_not(off).astype(off.dtype) for name, off in values.items()}
            continue
        if tensor is None:
            placeholders = [node.name for node in nodes if node.op.startswith("Placeholder")]
            raise ModelError(
                f"constants= names {key!r}, which isn't in the model. Its placeholders are: {', '.join(placeholders)}."
            )
        name = _detach(nodes, tensor)
        found = variables.variable_spec(nodes[tensor]) if nodes[tensor].op in VARIABLES else None
        value = (found or _spec_for(describe(nodes, {tensor: tensor})[0], value)).convert(value, f"constants[{key!r}]")
        keeps_training |= name in values and bool(value != values[name])
        values[name] = value
        by_user.add(name)
        if name not in nodes:
            nodes.put_constant(name, value)
            nodes.redirect({tensor: name})
    variables.freeze_variables(nodes, values)
    remove_dead_branches(nodes)
    return Bindings(by_user, keeps_training)


def _detach(nodes: Nodes, tensor: str) -> str:
    """The name for a node that replaces this tensor: its own, unless its op has other results too."""
    node = nodes[tensor]
    alone = node.op.startswith("Placeholder") or node.op in VARIABLES
    return node.name if alone else nodes.fresh_name(f"{node.name}_{port(tensor)}_given")


def _spec_for(tensor: Candidate, value: Any) -> Spec:
    return Spec([None] * np.ndim(value) if tensor.shape.rank is None else tensor.shape.as_list(), tensor.dtype)


def extract(source: Source, request: Request) -> Extracted:
    nodes = source.nodes
    bindings = bind_constants(source, request.constants)
    output_name, output = choose_output(source, request.output)
    notes = [] if source.built_for_inference else _leave_training_mode(nodes, output, bindings)
    given = _choose_input(source, request.input, output, output_name)
    if node_name(output) == node_name(given.tensor):
        output = nodes.put(nodes.fresh_name("latent"), "Identity", [output], T=type_attr(given.dtype)) + ":0"
    state = source.state | variables.written_by(nodes, nodes.among(nodes.ancestors([output], control=True)))
    for name in sorted(state & nodes.ancestors([output])):
        if variables.is_seed_state(nodes, name):
            variables.randomize_seed_state(nodes, name)
        elif not re.search("moving|ExponentialMovingAverage", name):
            notes.append(
                f"The model updates the variable {name} whenever it runs. An encoder keeps no state, so it "
                "is held at its saved value. To carry state between calls, use a graphrt.Runtime."
            )
    needed = pruning.needed_for(nodes, output)
    variables.freeze_variables(nodes, _read_variables(source, needed), needed)
    needed = nodes.ancestors([output], control=True)
    nodes.remove([node.name for node in nodes if node.name not in needed])
    safety.require_pure(nodes)
    return Extracted(nodes, given, output, output_name, bindings.keeps_training, notes)


def choose_output(source: Source, wanted: Any) -> tuple[str, str]:
    """The name to call it by, and the tensor."""
    by_index = isinstance(wanted, int | np.integer) and not isinstance(wanted, bool)
    if wanted is not None and not by_index:
        tensor = names.resolve(source, wanted, "output", source.outputs)
        if tensor is not None:
            return getattr(wanted, "name", wanted), tensor
    likely, layers, obvious = find_outputs(source)
    if by_index and -len(likely) <= wanted < len(likely):
        return likely[wanted].name, likely[wanted].tensor
    if wanted is None and obvious:
        return obvious.name, obvious.tensor
    if wanted is None:
        problem = "The model has no single obvious output."
    elif by_index:
        problem = f"output={wanted} is out of range for {len(likely)} output(s)."
    else:
        close = names.nearest(source, wanted)
        problem = f"The model has no output {wanted!r}" + (f" (nearest: {', '.join(close)})." if close else ".")
    raise ModelError(f"{problem} Pass output= one of these, or any other tensor's name:{listing(likely + layers)}")


def _leave_training_mode(nodes: Nodes, output: str, bindings: Bindings) -> list[str]:
    needed = nodes.ancestors([output])
    norms = 0 if bindings.keeps_training else training.use_moving_statistics(nodes, needed)
    dropouts = training.bypass_dropout(nodes, needed, bindings.by_user, even_if_active=not bindings.keeps_training)
    if not norms + dropouts:
        return []
    return [
        f"The graph was built in training mode, so {norms} batch norm(s) and {dropouts} dropout(s) were switched "
        f"to inference. To keep them as they were, pass constants={{{KEEP_TRAINING!r}: True}}."
    ]


def _choose_input(source: Source, wanted: Any, output: str, output_name: str) -> Candidate:
    """Also turns the chosen tensor into a plain placeholder, and makes sure that nothing else must be fed."""
    nodes = source.nodes
    if wanted is None:
        _reject_gaps(source, output)
        inputs = open_inputs(source, nodes.ancestors([output]))
        data = observation_inputs(source, inputs)
        if len(data) != 1:
            raise ModelError(
                f"The output {output_name!r} has {len(data) or 'no'} possible inputs. Pass input= the one that takes "
                f"the observation, and constants= a value for each other one:{listing(inputs)}"
            )
        chosen = data[0]
    else:
        by_index = isinstance(wanted, int) and -len(source.inputs) <= wanted < len(source.inputs)
        tensor = names.resolve(source, list(source.inputs)[wanted] if by_index else wanted, "input", source.inputs)
        if tensor is None or node_name(tensor) not in nodes.ancestors([output]):
            problem = "isn't in the model" if tensor is None else f"has no effect on the output {output_name!r}"
            inputs = open_inputs(source, nodes.ancestors([output]))
            raise ModelError(f"input={wanted!r} {problem}. The output is computed from:{listing(inputs)}")
        chosen = describe(nodes, {names.short(tensor): tensor})[0]

    name = _detach(nodes, chosen.tensor)
    shape = tf.compat.v1.AttrValue(shape=chosen.shape.as_proto())
    nodes.put(name, "Placeholder", dtype=type_attr(chosen.dtype), shape=shape)
    nodes.redirect({chosen.tensor: name})
    _reject_gaps(source, output)
    unbound = [found for found in open_inputs(source, nodes.ancestors([output])) if found.tensor != f"{name}:0"]
    if unbound:
        raise ModelError(
            f"The output {output_name!r} needs more than the observation:{listing(unbound)}\n"
            f"Bind each to a value, for example {example_constants(unbound)}."
        )
    return chosen._replace(tensor=f"{name}:0")


def example_constants(placeholders: list[Candidate]) -> str:
    def value(name: str) -> str:
        return "1.0" if "keep" in name else "0.0" if "drop" in name and "rate" in name else "..."

    return "constants={" + ", ".join(f"{found.name!r}: {value(found.name.lower())}" for found in placeholders) + "}"


def _reject_gaps(source: Source, output: str) -> None:
    for name in sorted(source.nodes.ancestors([output]) & source.gaps.keys()):
        raise ModelError(source.gaps[name])


def _read_variables(source: Source, needed: set[str]) -> dict[str, np.ndarray]:
    wanted = [node for node in source.nodes.among(needed) if node.op in VARIABLES]
    found = source.read([node.name for node in wanted]) if wanted else {}
    values = {}
    for node in wanted:
        if node.name not in found:
            raise ModelError(
                f"The output needs the variable {node.name}, and the weights have no value for it. "
                "Pass weights= a checkpoint or a list that has every variable, not only trainable ones."
            )
        spec = variables.variable_spec(node) or Spec(np.shape(found[node.name]), tf.as_dtype(node.attr["dtype"].type))
        values[node.name] = checked(node.name, spec, found[node.name])
    size = sum(value.nbytes for value in values.values())
    if size > _MOST_BYTES:
        raise ModelError(
            f"The weights take {size / 2**30:.1f} GiB, and a frozen graph holds under 2. "
            "Choose an earlier output, or use a graphrt.Runtime."
        )
    return values
