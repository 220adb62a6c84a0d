"""Finds the inputs and the outputs that are meant."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphrt.errors import InputError, ModelError, UndecidedError
from graphrt.freezing import training
from graphrt.freezing.nodes import node_name, shape_attr, type_attr
from graphrt.loading import lost_state, names
from graphrt.loading.binding import detach
from graphrt.loading.candidates import Candidate, describe, find_outputs, listing, observation_inputs, open_inputs
from graphrt.loading.source import Source
from graphrt.model.model import SOLE_INPUT, SOLE_OUTPUT


def has_names(wanted: Any) -> bool:
    return isinstance(wanted, Mapping | list | tuple)


def _by_name(wanted: Any, argument: str, sole: str) -> dict[str, Any]:
    """A list names each by itself."""
    if not has_names(wanted):
        return {sole: wanted}
    named = (
        dict(wanted)
        if isinstance(wanted, Mapping)
        else {names.short(str(getattr(one, "name", one))): one for one in wanted}
    )
    if not named or len(named) != len(wanted) or not all(isinstance(name, str) for name in named):
        raise InputError(f"Expected {argument}= to be a dict from distinct names to tensors, found {wanted!r}.")
    return named


def _is_index(wanted: Any) -> bool:
    return isinstance(wanted, int | np.integer) and not isinstance(wanted, bool)


def choose_outputs(source: Source, wanted: Any) -> dict[str, str]:
    """The tensors, by the names that the Model gives them."""
    return {name: _choose_output(source, one) for name, one in _by_name(wanted, "output", SOLE_OUTPUT).items()}


def _choose_output(source: Source, wanted: Any) -> str:
    if wanted is not None and not _is_index(wanted):
        tensor = names.resolve(source, wanted, "output", source.outputs)
        if tensor is not None:
            return tensor
    likely, layers, obvious = find_outputs(source)
    if _is_index(wanted) and -len(likely) <= wanted < len(likely):
        return likely[wanted].tensor
    if wanted is None and obvious:
        source.proved(f"{obvious.name!r} is the model's only output.")
        return obvious.tensor
    if wanted is None:
        problem = "The model has no single obvious output."
    elif _is_index(wanted):
        problem = f"output={wanted} is out of range for {len(likely)} output(s)."
    else:
        close = names.nearest(source, wanted)
        problem = f"The model has no output {wanted!r}" + (f" (nearest: {', '.join(close)})." if close else ".")
    raise ModelError(f"{problem} Pass output= one of these, or any other tensor's name:{listing(likely + layers)}")


def cut_inputs(source: Source, wanted: Any, results: Sequence[str]) -> dict[str, Candidate]:
    """Makes a plain placeholder of each tensor that the user has named."""
    if wanted is None:
        return {}
    nodes, found = source.nodes, {}
    for name, one in _by_name(wanted, "input", SOLE_INPUT).items():
        by_index = _is_index(one) and -len(source.inputs) <= one < len(source.inputs)
        tensor = names.resolve(source, list(source.inputs)[one] if by_index else one, "input", source.inputs)
        if tensor is None or node_name(tensor) not in nodes.ancestors(results, control=True):
            problem = "isn't in the model" if tensor is None else "has no effect on the output"
            inputs = open_inputs(source, nodes.ancestors(results))
            raise ModelError(f"input={one!r} {problem}. The output is computed from:{listing(inputs)}")
        found[name] = describe(nodes, {names.short(tensor): tensor})[0]
    if len({chosen.tensor for chosen in found.values()}) < len(found):
        raise InputError(f"input={wanted!r} names one tensor twice.")
    return {name: _as_placeholder(source, chosen) for name, chosen in found.items()}


def _as_placeholder(source: Source, chosen: Candidate) -> Candidate:
    name = detach(source.nodes, chosen.tensor)
    source.nodes.put(name, "Placeholder", dtype=type_attr(chosen.dtype), shape=shape_attr(chosen.shape))
    if name != node_name(chosen.tensor):
        source.nodes.redirect({chosen.tensor: name})
    return chosen._replace(tensor=f"{name}:0")


def complete_inputs(
    source: Source, told: dict[str, Candidate], results: Sequence[str], state: Sequence[str]
) -> dict[str, Candidate]:
    """Finds the input if the user named none, and makes sure that nothing else must be fed."""
    needed = source.nodes.ancestors(results)
    for name in sorted(needed & source.gaps.keys()):
        raise ModelError(source.gaps[name])
    taken = {*state, *(chosen.tensor for chosen in told.values())}
    unfed = [found for found in open_inputs(source, needed - set(map(node_name, state))) if found.tensor not in taken]
    data = observation_inputs(source, unfed)
    if not told and len(data) == 1:
        told, unfed = {SOLE_INPUT: _as_placeholder(source, data[0])}, [found for found in unfed if found != data[0]]
        source.proved(f"{data[0].name!r} is the only tensor that takes data.")
    if unfed or not told:
        raise _unfed_error(source, told, unfed, needed)
    return told


def _unfed_error(source: Source, told: dict[str, Candidate], unfed: list[Candidate], needed: set[str]) -> ModelError:
    if not unfed:
        return ModelError("The output is computed from no placeholder. Pass input= a tensor before it.")
    pairs = lost_state.fed_state(source.nodes, [found.tensor for found in unfed], needed)
    others = [found for found in unfed if found.tensor not in pairs]
    data = observation_inputs(source, others)
    data = [found for found in data if found.shape.rank or not told]
    fixes: dict[str, Any] = {}
    if len(data) + len(told) > 1:
        known = [*told.values(), *data]
        keys = [found.name.rpartition("/")[2] for found in known]
        fixes["input"] = {
            key if keys.count(key) == 1 else found.name: found.name for key, found in zip(keys, known, strict=True)
        }
    if pairs:
        fixes["state"] = [(names.short(before), names.short(after)) for before, after in pairs.items()]
    if constants := {found.name: _likely_value(found.name) for found in others if found not in data}:
        fixes["constants"] = constants
    return UndecidedError(
        f"The output needs {'more than the observation' if told else 'several values'}:{listing(unfed)}\n"
        "Make each an input (input=), a state (state=) or a constant (constants=), for example: " + as_arguments(fixes),
        **fixes,
    )


def _likely_value(name: str) -> object:
    word, switch = name.lower(), training.value_by_name(name)
    return (
        switch if switch is not None else 1.0 if "keep" in word else 0.0 if "drop" in word and "rate" in word else ...
    )


def as_arguments(arguments: Mapping[str, object]) -> str:
    return (
        ", ".join(f"{key}={value!r}" for key, value in arguments.items())
        .replace(": Ellipsis", ": ...")
        .replace("=Ellipsis", "=...")
    )
