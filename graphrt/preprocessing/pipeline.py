"""Turns a list of steps into a frozen graph, alone or in front of a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt.errors import InputError
from graphrt.freezing import safety, sampling
from graphrt.freezing.nodes import PLACEHOLDERS, Nodes, node_name, type_attr
from graphrt.model.model import FrozenModel
from graphrt.preprocessing.signal import Signal, Step
from graphrt.preprocessing.value_steps import Apply
from graphrt.spec import Spec

_SCOPE = "graphrt_preprocess"


def freeze_steps(steps: Sequence[Step], given: Signal, exact_bounds: bool) -> FrozenModel:
    with tf.Graph().as_default() as graph, tf.compat.v1.name_scope(_SCOPE):
        batch = raw = tf.compat.v1.placeholder(given.dtype, (None, *given.shape), "observation")
        signal = given
        for step in steps:
            batch, signal = step._build(batch, signal)
        if exact_bounds and signal.dtype.kind == "f" and signal.bounded:
            batch = _hold_within_bounds(batch, signal, given, any(isinstance(step, Apply) for step in steps))
        output = tf.identity(batch, "result")
    nodes = Nodes(graph.as_graph_def())
    needed = nodes.among(nodes.ancestors([output.name], control=True))
    if any(node.op in PLACEHOLDERS and node.name != raw.op.name for node in needed):
        raise InputError("A preprocessing function made a placeholder. It may use only its argument and constants.")
    safety.require_pure(needed)
    return FrozenModel(
        nodes.graph_def(node.name for node in needed).SerializeToString(),
        raw.name,
        output.name,
        Spec(given.shape, given.dtype),
        Spec(signal.shape, signal.dtype),
        sampled=any(map(sampling.is_random, needed)),
        seedable=not sampling.unseedable(nodes),
        output_bounds=(signal.low, signal.high),
        dtype_sets_range=True,
    )


def _hold_within_bounds(batch: Any, signal: Signal, given: Signal, declared: bool) -> Any:
    """Rounding can leave a white pixel a hair outside its space. A value that is really outside stays visible."""
    low, high = (limit.astype(signal.dtype) for limit in (signal.low, signal.high))
    low, high = (limit.flat[0] if (limit == limit.flat[0]).all() else limit for limit in (low, high))
    held = tf.minimum(tf.maximum(batch, low), high)
    if given.dtype.kind == "u" and given.range == (0, np.iinfo(given.dtype).max) and not declared:
        return held
    return tf.where(tf.abs(held - batch) <= 1e-5 * max(map(abs, signal.range)), held, batch)


def put_in_front(front: FrozenModel, core: FrozenModel) -> FrozenModel:
    """One graph from the raw observation to the latent."""
    made, wanted = front.output_spec, core.input_spec
    shape = wanted._squeezed_fit(made.shape)
    if shape is None or (wanted.dtype.kind != "f" and not np.can_cast(made.dtype, wanted.dtype)):
        raise InputError(
            f"The model expects observations of {wanted}, but preprocessing turns {front.input_spec} into "
            f"{made}. Change the steps to match what the model was trained on."
        )
    graph_def = tf.compat.v1.GraphDef.FromString(core.graph)
    taken = any(node.name.startswith(f"{_SCOPE}/") for node in graph_def.node)
    if taken:
        raise InputError("This model was saved with its preprocessing already in it. Leave preprocess= out.")
    graph_def.node.extend(tf.compat.v1.GraphDef.FromString(front.graph).node)
    nodes = Nodes(graph_def)
    nodes[front.input].attr["shape"].shape.dim[0].size = core.rows or -1
    dtype = type_attr(wanted.dtype)
    cast = nodes.put(f"{_SCOPE}/to_model", "Cast", [front.output], SrcT=type_attr(made.dtype), DstT=dtype)
    sizes = np.array([core.rows or -1] * core.input_has_batch_axis + list(shape), np.int32)
    nodes.put(
        node_name(core.input),
        "Reshape",
        [cast, nodes.put_constant(f"{_SCOPE}/model_shape", sizes)],
        T=dtype,
        Tshape=type_attr(np.int32),
    )
    return replace(
        core,
        graph=nodes.graph_def(node.name for node in nodes).SerializeToString(),
        input=front.input,
        input_spec=front.input_spec,
        input_has_batch_axis=True,
        sampled=core.sampled or front.sampled,
        seedable=core.seedable and front.seedable,
        dtype_sets_range=True,
    )
