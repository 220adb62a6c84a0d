"""Makes the Model from a frozen graph and the way that it treats batches."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphrt.errors import InputError, ModelError
from graphrt.freezing import adapters, pixel_range, sampling
from graphrt.freezing.adapters import Layout
from graphrt.freezing.evaluation import Evaluation
from graphrt.freezing.nodes import PREPROCESSING, Nodes, type_attr
from graphrt.freezing.rows import Place
from graphrt.freezing.static_values import shapes_in
from graphrt.loading.batching import SIZES_FOR_OPEN_AXES, Reading, pin_squeezes
from graphrt.loading.candidates import Candidate, describe
from graphrt.loading.manifest import SOLE_TENSOR
from graphrt.loading.source import Source
from graphrt.loading.state import Carried
from graphrt.model.model import Model, Port, State
from graphrt.spec import Shape, Spec, probe_values


class _Trial(NamedTuple):
    shapes: list[Shape]  # Of the outputs.
    defaults: dict[str, np.ndarray]
    open_size: int


Fed = Mapping[str, tuple[Shape, int | None]]  # By placeholder: its shape and its batch axis.


def assemble(
    source: Source,
    reading: Reading,
    inputs: Mapping[str, Candidate],
    outputs: Mapping[str, str],
    carried: list[Carried],
    threads: int | None,
) -> Model:
    nodes, fed = source.nodes, dict(reading.fed)
    if reading.singly:  # Then a state needs no batch axis: all of it is that one observation's.
        fed |= {one.before: (tuple(length or reading.size or 1 for length in one.shape), None) for one in carried}
    elif reading.trace:
        pin_squeezes(nodes, reading.trace)
    results = describe(nodes, dict(outputs))
    for result in results:
        if not (result.dtype.is_floating or result.dtype.is_integer or result.dtype.is_bool):
            raise ModelError(f"Expected the output {result.tensor!r} to hold numbers, found {result.dtype.name}.")
    if reading.singly or _has_open_axes(fed) or any(one.default for one in carried):
        trial = _try(nodes, reading, fed, inputs, list(outputs.values()), carried, threads)
    else:
        trial = _Trial([place.shape for place in reading.places[: len(outputs)] if place], {}, 1)
    made = _outputs(nodes, reading, fed, results, trial)
    given = {name: _input(source, name, chosen, fed[chosen.tensor], reading) for name, chosen in inputs.items()}
    state = tuple(_state(nodes, one, fed[one.before], reading, trial) for one in carried)
    ports = Model(b"", given, made, state)
    nodes.keep_only(ports.feeds + ports.fetches)
    return replace(
        ports,
        graph=nodes.graph_def().SerializeToString(),
        weights=dict(nodes.weights),
        rows=1 if reading.singly else reading.size,
        sampled=any(map(sampling.is_random, nodes)),
        seedable=not sampling.unseedable(nodes),
        trial_size=trial.open_size,
    )


def _has_open_axes(fed: Fed) -> bool:
    return any(length is None and axis != batch for shape, batch in fed.values() for axis, length in enumerate(shape))


def _input(source: Source, name: str, chosen: Candidate, fed: tuple[Shape, int | None], reading: Reading) -> Port:
    (shape, axis), is_preprocessed = fed, chosen.tensor.startswith(PREPROCESSING)
    layout = Layout(axis, reading.size, reading.singly)
    takes_pixels = (
        is_preprocessed or name in source.pixel_inputs or pixel_range.scales_pixels(source.nodes, chosen.tensor)
    )
    tensor = adapters.adapt_input(source.nodes, chosen.tensor, shape, layout)
    return Port(tensor, Spec(layout.row_shape(shape), chosen.dtype), None, is_preprocessed, takes_pixels)


def _outputs(nodes: Nodes, reading: Reading, fed: Fed, results: list[Candidate], trial: _Trial) -> dict[str, Port]:
    shapes = list(trial.shapes)
    if _has_open_axes(fed):  # The trial's sizes hold for its own input only.
        graph = nodes.tensors(
            [result.tensor for result in results], {tensor: shape for tensor, (shape, _) in fed.items()}
        )
        shapes = [shapes_in(graph, nodes)(result.tensor) or () for result in results]
    ports = {}
    for index, (result, tried, shape) in enumerate(zip(results, trial.shapes, shapes, strict=True)):
        place, dtype = reading.places[index] if reading.places else None, type_attr(result.dtype)
        layout = Layout(_result_axis(reading, place, tried), reading.size, reading.singly)
        per_row = place.per_row if place and not reading.singly else 1
        tensor = adapters.adapt_output(nodes, result.tensor, dtype, tried, layout, per_row)
        name = nodes.put(nodes.fresh_name(SOLE_TENSOR), "Identity", [tensor], T=dtype)
        row = layout.row_shape(shape if len(shape) == len(tried) else (None,) * len(tried))
        ports[result.name] = Port(f"{name}:0", Spec((per_row,) * (per_row > 1) + row, result.dtype))
    return ports


def _result_axis(reading: Reading, place: Place | None, shape: Shape) -> int | None:
    if place and not reading.singly:
        return place.axis
    if all(axis is None for _, axis in reading.fed.values()):
        return 0 if shape[:1] == (1,) and len(shape) > 1 else None
    count = reading.size or 1
    if place and reading.size != 1 and len(shape) == len(place.shape) and shape[place.axis] == count:
        return place.axis
    if shape[:1] == (count,) and (len(shape) > 1 or count > 1):
        return 0
    if count > 1:
        raise ModelError(
            f"The graph takes batches of {count}, and its output, of shape {shape}, has no row for each observation. "
            "Choose another output, or pass input_shape= the shape of the whole batch."
        )
    return None


def _state(nodes: Nodes, one: Carried, fed: tuple[Shape, int | None], reading: Reading, trial: _Trial) -> State:
    (shape, axis), dtype = fed, type_attr(one.dtype)
    layout = Layout(axis, reading.size, reading.singly)
    row = layout.row_shape(shape)
    first = np.asarray(trial.defaults[one.default] if one.default else one.first)
    if axis is not None and first.ndim == len(shape):
        first = first.take(0, axis)
    try:
        first = np.broadcast_to(first, row).astype(one.dtype.as_numpy_dtype)  # type: ignore[arg-type]
    except (ValueError, TypeError) as error:
        raise InputError(
            f"Expected the first value of the state {one.name!r} to fit {row}, found {first.shape}."
        ) from error
    after = adapters.adapt_output(nodes, one.after, dtype, shape, layout)
    name = nodes.put(nodes.fresh_name("graphrt_next_state"), "Identity", [after], T=dtype)
    return State(adapters.adapt_input(nodes, one.before, shape, layout), f"{name}:0", first)


def _try(
    nodes: Nodes,
    reading: Reading,
    fed: Fed,
    inputs: Mapping[str, Candidate],
    outputs: list[str],
    carried: list[Carried],
    threads: int | None,
) -> _Trial:
    """One run, for the shapes that inference leaves open, and for the states' defaults."""
    defaults = [one.default for one in carried if one.default]
    dtypes = {chosen.tensor: chosen.dtype for chosen in inputs.values()} | {one.before: one.dtype for one in carried}
    failure = None
    # The user's thread count matters here too: oneDNN keeps a kernel's first split of the work for later Sessions.
    with Evaluation(nodes, [*outputs, *(one.after for one in carried), *defaults], threads) as run:
        for open_size in dict.fromkeys([reading.open_size, *SIZES_FOR_OPEN_AXES] if _has_open_axes(fed) else [1]):
            feeds = {}
            for tensor, (shape, axis) in fed.items():
                sized = [(reading.size or 1) if along == axis else length for along, length in enumerate(shape)]
                feeds[tensor] = probe_values(Spec(sized, dtypes[tensor]), 1, open_size)[0, ...]
            try:
                values = run(feeds)
            except InputError as error:
                failure = failure or error
                continue
            for one, value in zip(carried, values[len(outputs) :], strict=False):
                if value.shape != feeds[one.before].shape:
                    raise ModelError(
                        f"The state {one.name!r} has shape {feeds[one.before].shape}, but its next value "
                        f"{value.shape}. Check the pairs in state=."
                    )
            found = dict(zip(defaults, values[len(outputs) + len(carried) :], strict=True))
            return _Trial(
                [value.shape for value in values[: len(outputs)]], found, open_size if _has_open_axes(fed) else 1
            )
    raise ModelError(
        f"The model fails on a trial observation. {failure}\nIf it needs a certain shape, pass "
        "input_shape=; if a certain batch size, pass input_shape= the whole batch's."
    ) from failure
