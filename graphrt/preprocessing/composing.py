"""Turns a list of steps into a Model, and puts one in front of another's input."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt.errors import InputError
from graphrt.freezing import adapters, rows, safety, sampling
from graphrt.freezing.nodes import PLACEHOLDERS, PREPROCESSING, Nodes, node_name, type_attr
from graphrt.model.model import SOLE_INPUT, SOLE_OUTPUT, Decision, Model, Port, State
from graphrt.preprocessing.signal import Signal, Step
from graphrt.preprocessing.value_steps import Apply
from graphrt.spec import Spec


def freeze_steps(steps: Sequence[Step], given: Signal, exact_bounds: bool) -> Model:
    has_users_code = any(isinstance(step, Apply) for step in steps)
    with tf.Graph().as_default() as graph:
        batch = raw = tf.compat.v1.placeholder(given.dtype, (None, *given.shape), SOLE_INPUT)
        signal = given
        for step in steps:
            batch, signal = step._build(batch, signal)
        if exact_bounds and signal.dtype.kind == "f" and signal.bounded:
            batch = _hold_within_bounds(batch, signal, given, has_users_code)
        output = tf.identity(batch, "result")
    nodes = Nodes(graph.as_graph_def())
    nodes.keep_only([output.name])
    if any(node.op in PLACEHOLDERS and node.name != raw.op.name for node in nodes):
        raise InputError("A preprocessing function made a placeholder. It may use only its argument and constants.")
    safety.require_pure(nodes)
    doubt = has_users_code and rows.trace(nodes, {raw.name: ((None, *given.shape), 0)}, [output.name]).doubt
    if doubt and doubt.kind == "statistics":
        raise InputError(
            f"A preprocessing function {doubt.text}, so an observation's result would depend on the others. "
            "Leave axis 0 out of the reduction, or use Normalize(mean, std)."
        )
    return Model(
        nodes.graph_def().SerializeToString(),
        {SOLE_INPUT: Port(raw.name, Spec(given.shape, given.dtype), dtype_sets_range=True, takes_pixels=True)},
        {SOLE_OUTPUT: Port(output.name, Spec(signal.shape, signal.dtype), (signal.low, signal.high))},
        rows=1 if doubt else None,
        sampled=any(map(sampling.is_random, nodes)),
        seedable=not sampling.unseedable(nodes),
        decisions=(Decision("proved", f"Preprocessing runs row by row: {doubt.text}."),) if doubt else (),
    )


def _hold_within_bounds(batch: Any, signal: Signal, given: Signal, declared: bool) -> Any:
    """Rounding can leave a white pixel a hair outside its space. A value that is really outside stays visible."""
    low, high = (limit.astype(signal.dtype) for limit in (signal.low, signal.high))
    low, high = (limit.flat[0] if (limit == limit.flat[0]).all() else limit for limit in (low, high))
    held = tf.minimum(tf.maximum(batch, low), high)
    if given.dtype.kind == "u" and given.range == (0, np.iinfo(given.dtype).max) and not declared:
        return held
    return tf.where(tf.abs(held - batch) <= 1e-5 * max(map(abs, signal.range)), held, batch)


def put_in_front(front: Model, core: Model, name: str, sets_range: bool) -> Model:
    """One graph from the raw observation to the core's outputs. `name` is the input that the front feeds."""
    given, made, wanted = front.inputs[SOLE_INPUT], front.outputs[SOLE_OUTPUT], core.inputs[name]
    if not core.graph:
        raise InputError("Preprocessing cannot be added to an .onnx or .tflite file. Pass it before you export.")
    if wanted.tensor.startswith(PREPROCESSING):
        raise InputError("This model was saved with its preprocessing already in it. Leave preprocess= out.")
    shape = wanted.spec._squeezed_fit(made.spec.shape)
    if shape is None or (wanted.spec.dtype.kind != "f" and not np.can_cast(made.spec.dtype, wanted.spec.dtype)):
        raise InputError(
            f"The model expects observations of {wanted.spec}, but preprocessing turns {given.spec} into "
            f"{made.spec}. Change the steps to match what the model was trained on."
        )
    nodes = Nodes.parse(core.graph, core.weights)
    if front.rows == 1 and core.rows != 1:
        core = _row_by_row(core, nodes)
    scope = f"{PREPROCESSING}_{list(core.inputs).index(name)}"
    nodes.absorb(Nodes.parse(front.graph), scope)
    nodes[f"{scope}/{given.tensor}"].attr["shape"].shape.dim[0].size = core.rows or -1
    dtype = type_attr(wanted.spec.dtype)
    cast = nodes.put(
        f"{scope}/to_model", "Cast", [f"{scope}/{made.tensor}"], SrcT=type_attr(made.spec.dtype), DstT=dtype
    )
    adapters.reshape(nodes, node_name(core.inputs[name].tensor), cast, dtype, (core.rows or -1, *shape))
    assert made.bounds is not None
    received = Signal(made.spec.dtype, *made.bounds)
    takes_pixels = sets_range or wanted.takes_pixels or not received.is_pixels
    shown = Decision("told", f"Preprocessing turns {given.spec} into {received} for the input {name!r}.")
    return replace(
        core,
        graph=nodes.graph_def().SerializeToString(),
        inputs={**core.inputs, name: replace(given, tensor=f"{scope}/{given.tensor}", takes_pixels=takes_pixels)},
        sampled=core.sampled or front.sampled,
        seedable=core.seedable and front.seedable,
        decisions=(*core.decisions, *front.decisions, shown),
        converted={},
    )


def _row_by_row(core: Model, nodes: Nodes) -> Model:
    """Changes `nodes` to take one row, which fills the batch that the core was built for."""
    if core.rows is None:
        return replace(core, rows=1)
    layout = adapters.Layout(0, core.rows, singly=True)

    def fed(tensor: str, spec: Spec) -> str:
        return adapters.adapt_input(nodes, tensor, (core.rows, *spec.shape), layout)

    def fetched(tensor: str, spec: Spec) -> str:
        return adapters.adapt_output(nodes, tensor, type_attr(spec.dtype), (core.rows, *spec.shape), layout)

    specs = [Spec(state.first.shape, state.first.dtype) for state in core.state]
    return replace(
        core,
        rows=1,
        inputs={name: replace(port, tensor=fed(port.tensor, port.spec)) for name, port in core.inputs.items()},
        outputs={name: replace(port, tensor=fetched(port.tensor, port.spec)) for name, port in core.outputs.items()},
        state=tuple(
            State(fed(state.input, spec), fetched(state.output, spec), state.first)
            for state, spec in zip(core.state, specs, strict=True)
        ),
    )
