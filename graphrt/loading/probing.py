"""Finds out, by running it, how a frozen graph treats batches and whether it samples."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import tensorflow as tf

from graphrt.errors import InputError, ModelError
from graphrt.freezing import sampling, training
from graphrt.freezing.nodes import WORTH_LEAVING_OUT
from graphrt.loading.candidates import describe
from graphrt.loading.extraction import KEEP_TRAINING, Extracted
from graphrt.loading.source import Request
from graphrt.model.engines import Settings
from graphrt.model.engines.session import SessionEngine
from graphrt.model.model import FrozenModel
from graphrt.model.noise import Noise
from graphrt.spec import Shape, Spec, probe_values

_SIZES_FOR_OPEN_AXES = (64, 224, 1)


def probe(extracted: Extracted, request: Request, settings: Settings) -> FrozenModel:
    nodes, given = extracted.nodes, extracted.input
    if request.input_dtype is not None and Spec((), request.input_dtype).dtype != Spec((), given.dtype).dtype:
        raise InputError(
            f"input_dtype= is {request.input_dtype}, but the model takes {given.dtype.name}. Leave it out."
        )
    full_shape, batch_axis = _input_layout(given.shape, request.input_shape, given.name)
    nodes[given.tensor].attr["shape"].shape.CopyFrom(tf.TensorShape(full_shape).as_proto())
    result = describe(nodes, {"output": extracted.output})[0]
    if not (result.dtype.is_floating or result.dtype.is_integer or result.dtype.is_bool):
        raise ModelError(f"Expected the output {extracted.output_name!r} to hold numbers, found {result.dtype.name}.")
    draft = FrozenModel(
        nodes.graph_def(node.name for node in nodes).SerializeToString(),
        given.tensor,
        extracted.output,
        Spec(full_shape, given.dtype),
        Spec((), result.dtype),
        seedable=not sampling.unseedable(nodes),
    )
    # The user's thread count matters here too: oneDNN keeps a kernel's first split of the work for later Sessions.
    engine = SessionEngine(draft, settings.device, settings.threads, fed_from=WORTH_LEAVING_OUT)
    try:
        model = _first_that_runs(engine, _layouts(draft, batch_axis, result.shape), result.shape)
    finally:
        engine.close()
    if model.rows == 1 and not extracted.keeps_training:
        _reject_batch_statistics(extracted)
    return model


def _input_layout(shape: tf.TensorShape, wanted: Shape | None, name: str) -> tuple[Shape, bool | None]:
    """The whole input's shape, and whether its first axis is the batch; None if only running can tell."""
    if wanted is None:
        if shape.rank is None:
            raise ModelError(f"The input {name!r} has no declared shape. Pass input_shape= that of one observation.")
        sizes = tuple(shape.as_list())
        return sizes, False if not sizes else None if sizes[0] else True
    for sizes, batch_axis in (((None, *wanted), True), (wanted, False)):
        if shape.is_compatible_with(sizes):
            return tuple(shape.merge_with(sizes).as_list()), batch_axis
    raise InputError(f"input_shape={wanted} doesn't fit the input {name!r}, whose shape is {tuple(shape.as_list())}.")


def _layouts(draft: FrozenModel, batch_axis: bool | None, result: tf.TensorShape) -> Iterator[FrozenModel]:
    """Ways to read the graph, best first."""
    shape, dtype = draft.input_spec.shape, draft.input_spec.dtype
    if batch_axis or (batch_axis is None and len(shape) > 1):
        batched = replace(draft, input_spec=Spec(shape[1:], dtype))
        # A size written into the graph (a zero state, noise, a reshape) shows in the output alone.
        rows = shape[0] or (result.as_list()[0] if result.rank else None)
        if rows != 1:
            yield replace(batched, rows=rows)
        if shape[0] in (None, 1):
            yield replace(batched, rows=1)
    if not batch_axis:
        yield replace(draft, rows=1, input_has_batch_axis=False)


def _first_that_runs(engine: SessionEngine, layouts: Iterator[FrozenModel], result: tf.TensorShape) -> FrozenModel:
    failure = None
    for model in layouts:
        for size in _SIZES_FOR_OPEN_AXES if None in model.input_spec.shape else (1,):
            try:
                if measured := _measure(engine, model, size, result):
                    return measured
                break
            except InputError as error:
                failure = failure or error
    if failure:
        raise ModelError(
            f"The model fails on a trial observation. {failure}\nIf it needs a certain shape, pass "
            "input_shape=; if a certain batch size, pass input_shape= the whole batch's."
        ) from failure
    raise ModelError(
        "The graph has a fixed batch size, and its output doesn't have one independent row for each "
        "observation. Choose another output, or pass input_shape= the shape of the whole batch."
    )


def _measure(engine: SessionEngine, model: FrozenModel, size: int, static: tf.TensorShape) -> FrozenModel | None:
    """The finished description, or None if the observations of a batch turn out to affect each other."""
    observations = probe_values(model.input_spec, model.rows or 3, size)

    def run(rows: np.ndarray, seed: int = 0) -> np.ndarray:
        return np.array(engine.run(rows if model.input_has_batch_axis else rows[0, ...], Noise(seed)))

    latents = run(observations)
    sampled = (
        not model.seedable
        or any(not np.array_equal(latents, run(observations, seed), equal_nan=True) for seed in range(1, 9))
        if engine.takes_seed or not model.seedable
        else False
    )
    has_batch_axis = latents.shape[:1] == (len(observations),) and latents.ndim > (model.rows == 1)
    if model.rows != 1:
        if not has_batch_axis:
            return None
        if model.seedable:
            # The same first row among other neighbours; and, if nothing samples, a row in another place.
            trials = [(0, observations[[0] * len(observations)])]
            if not sampled:
                trials.append((-1, observations[[-1] * (model.rows or 1)]))
            if not all(_close(latents[row], run(rows)[0]) for row, rows in trials):
                return None
    shape: Shape = latents.shape[has_batch_axis:]
    if None in model.input_spec.shape:
        shape = tuple(static.as_list()[has_batch_axis:]) if static.rank is not None else (None,) * len(shape)
    return replace(
        model,
        output_spec=Spec(shape, latents.dtype),
        output_has_batch_axis=has_batch_axis,
        sampled=sampled,
        trial_size=size,
    )


def _close(first: np.ndarray, second: np.ndarray) -> bool:
    if first.shape != second.shape:
        return False
    first, second = np.nan_to_num(first.astype(float)), np.nan_to_num(second.astype(float))
    return bool(np.abs(first - second).max(initial=0) <= 1e-4 * np.abs(first).max(initial=0) + 1e-7)


def _reject_batch_statistics(extracted: Extracted) -> None:
    for node in extracted.nodes:
        if training.uses_batch_statistics(node):
            raise ModelError(
                f"{node.name} normalises by the statistics of the batch, as in training, and the graph doesn't show "
                "its moving averages. Load a checkpoint with a build function that passes is_training=False. If "
                f"the model is meant to work this way, pass constants={{{KEEP_TRAINING!r}: True}}."
            )
