"""Cuts a graph open where its state goes in, and finds the value that each state starts from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt.errors import InputError, ModelError, UndecidedError
from graphrt.freezing import variable_updates, variables
from graphrt.freezing.nodes import VARIABLES, Nodes, node_name, tensor_name
from graphrt.freezing.sampling import is_random
from graphrt.loading import lost_state, names
from graphrt.loading.candidates import describe
from graphrt.loading.source import Source
from graphrt.spec import Shape

_EXAMPLE = "state=[(c_in, c_out), (h_in, h_out)], or state=[(initial_state, final_state)]"


@dataclass
class Carried:
    """One state, while the graph is being cut. It starts from `first` if that is known, or else from `default`."""

    name: str
    before: str
    after: str
    first: Any = None
    default: str | None = None
    shape: Shape = ()
    dtype: tf.DType = tf.float32


def starts_afresh(wanted: Any) -> bool:
    return isinstance(wanted, Sequence | Mapping) and not isinstance(wanted, str) and not wanted


def told_state(source: Source, wanted: Any) -> list[Carried]:
    items = list(wanted.items()) if isinstance(wanted, Mapping) else [] if wanted is None else wanted
    is_list = isinstance(items, list | tuple)
    if not is_list or not all(type(item) in (list, tuple) and len(item) in (2, 3) for item in items):
        raise InputError(f"Expected a list of pairs, such as {_EXAMPLE}; found {wanted!r}.")
    carried = []
    for before, after, *first in items:
        ins, outs = tf.nest.flatten(before), tf.nest.flatten(after)
        firsts = tf.nest.flatten(first[0]) if first and len(ins) > 1 else first or [None]
        if len(ins) != len(outs) or len(firsts) not in (1, len(ins)):
            raise InputError(f"Expected the parts of a state to match, found {before!r} and {after!r}.")
        for one, other, value in zip(ins, outs, firsts * (len(ins) // len(firsts)), strict=True):
            tensors = _resolved(source, one, source.inputs), _resolved(source, other, source.outputs)
            carried.append(Carried(names.short(tensors[0]), *tensors, value))
    if len({one.before for one in carried}) < len(carried):
        raise InputError(f"state= names one tensor twice as an input. Pass {_EXAMPLE}.")
    return carried


def _resolved(source: Source, wanted: Any, declared: dict[str, str]) -> str:
    tensor = names.resolve(source, wanted, "state", declared)
    if tensor is None:
        close = ", ".join(names.nearest(source, getattr(wanted, "name", wanted))) or "none"
        raise ModelError(f"state= names {wanted!r}, which isn't in the model (nearest: {close}).")
    return tensor


def cut_tensors(source: Source, carried: list[Carried]) -> None:
    """Each state that isn't a variable gets a placeholder. The tensor that it replaces stays, as its default."""
    nodes, replaced = source.nodes, {}
    for one in carried:
        if nodes[one.before].op in VARIABLES:
            continue
        before, after = describe(nodes, {"before": one.before, "after": one.after})
        if before.dtype != after.dtype or not before.shape.is_compatible_with(after.shape):
            raise InputError(
                f"Expected the state {one.name!r} and its next value {names.short(one.after)!r} to be alike, found "
                f"{before.dtype.name} {before.shape} and {after.dtype.name} {after.shape}. Pass {_EXAMPLE}."
            )
        shape = after.shape if before.shape.rank is None else before.shape
        one.shape, one.dtype = _known_shape(one, shape), before.dtype
        if nodes[one.before].op in ("Placeholder", "PlaceholderV2"):
            one.first = 0 if one.first is None else one.first
            nodes.put_placeholder(node_name(one.before), one.dtype, one.shape)
        else:
            name = nodes.put_placeholder(nodes.fresh_name(f"{node_name(one.before)}_carried"), one.dtype, one.shape)
            replaced[one.before] = f"{name}:0"
            one.before, one.default = f"{name}:0", one.before
    nodes.redirect(replaced)
    for one in carried:
        one.after = replaced.get(one.after, one.after)
        if one.first is None and one.default:
            one.first = lost_state.uniform_value(nodes, one.default)
        one.default = one.default if one.first is None else None
        source.told(f"{one.name!r} is a state, and {names.short(one.after)!r} its next value.")


def _known_shape(one: Carried, shape: tf.TensorShape) -> Shape:
    if shape.rank is None and np.ndim(one.first):
        return (None, *np.shape(one.first))
    if shape.rank is None:
        raise ModelError(f"The state {one.name!r} has no declared shape. Give one row's first value: (in, out, first).")
    return tuple(shape.as_list())


def cut_variables(
    source: Source, carried: list[Carried], outputs: Sequence[str], averages: set[str], hold: bool
) -> None:
    """Adds each variable that a call both reads and writes. With `hold`, they keep their saved values."""
    nodes, seen = source.nodes, set(averages)
    told = {node_name(one.before): one for one in carried}
    while True:
        results = [*outputs, *(one.after for one in carried)]
        read = nodes.ancestors(results)
        written = variable_updates.writers(nodes, nodes.ancestors(results, control=True) | source.updates)
        name = next((name for name in written if name in read and name not in seen), None)
        if name is None:
            break
        seen.add(name)
        if variables.is_seed_state(nodes, name):
            variables.randomize_seed_state(nodes, name)
            continue
        can_separate = variable_updates.can_separate(nodes, written[name])
        after = variable_updates.separate(nodes, name, written[name][0]) if can_separate else None
        if hold:
            source.told(f"The variable {name!r}, which each call would update, is held.")
        elif after is None and name not in told:
            raise UndecidedError(
                f"Each call updates the variable {name!r} in "
                f"{', '.join(node.name for node in written[name])}, not by one "
                f"plain assignment. To carry it, pass state=[({name!r}, its next value)]; to hold it, pass state=[].",
                state=[],
            )
        elif after is not None and name not in told:
            carried.append(Carried(name, f"{name}:0", after, _undisputed_start(source, name, after)))
            source.proved(f"The variable {name!r} is a state: each call reads and updates it.")
    in_variables = [one for one in carried if nodes[one.before].op in VARIABLES]
    for one in in_variables:
        name = node_name(one.before)
        if one.first is None:
            initial = _initial_value(source, name)
            one.first = source.read([name])[name] if initial is None else initial
        spec = variables.variable_spec(nodes[name])
        one.shape, one.dtype = spec.shape if spec else np.shape(one.first), tf.as_dtype(nodes[name].attr["dtype"].type)
    variables.read_as_tensors(nodes, [node_name(one.before) for one in in_variables], nodes.ancestors(results))
    for one in in_variables:
        nodes.put_placeholder(node_name(one.before), one.dtype, one.shape)


def _initial_value(source: Source, variable: str) -> np.ndarray | float | None:
    """What the variable's initializer gives, if that is a constant."""
    if variable in source.zero_state:
        return 0.0
    nodes = source.nodes
    if f"{variable}/Assign" not in nodes or len(nodes[f"{variable}/Assign"].input) < 2:
        return None
    value = nodes[nodes.origin(nodes[f"{variable}/Assign"].input[1])]
    return (
        tf.make_ndarray(value.attr["value"].tensor)
        if value.op == "Const"
        else lost_state.uniform_value(nodes, value.name)
    )


def _undisputed_start(source: Source, variable: str, after: str) -> np.ndarray | float:
    """A recurrent state is saved with an episode's leftovers; a running statistic, with what training learnt."""
    if variable in source.zero_state:
        return 0.0
    initial, saved = _initial_value(source, variable), np.asarray(source.read([variable])[variable])
    if (saved == (0 if initial is None else initial)).all():
        return saved
    pair = (variable, names.short(after))
    raise UndecidedError(
        f"Each call updates the variable {variable!r}, and its saved value is not its initial one. For a recurrent "
        f"state that starts each episode from zero, pass state={[(*pair, 0)]!r}. To hold it at its saved value, as for "
        "running statistics, pass state=[].",
        state=[(*pair, 0)],
    )


def require_recurrence(nodes: Nodes, carried: list[Carried], inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """Pairs that are the wrong way round, or of two inputs, would run without complaint."""
    fed = [*inputs, *(one.before for one in carried)]
    computed, needed = (
        lost_state.computed_from(nodes, fed),
        nodes.ancestors([*outputs, *(one.after for one in carried)]),
    )
    for one in carried:
        if node_name(one.before) not in needed or node_name(one.after) not in computed:
            raise InputError(
                f"The state {one.name!r} has no effect on the output, or nothing fed has one on its next value "
                f"{names.short(one.after)!r}. Pass {_EXAMPLE}."
            )
        default = nodes.among(nodes.ancestors([one.default])) if one.default else []
        unfed = [node for node in default if node.op == "Placeholder" and node.name not in nodes.weights]
        is_drawn = any(map(is_random, default)) or any(tensor_name(node.name) not in fed for node in unfed)
        if one.default and (node_name(one.default) in computed or is_drawn):
            raise ModelError(
                f"The graph computes the first value of the state {one.name!r} from data or noise. Give it as a third "
                f"item: state=[({one.name!r}, {names.short(one.after)!r}, 0)]."
            )
