"""Decides which axis is the batch, and whether observations can share a run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import tensorflow as tf

from graphrt.errors import InputError, ModelError, UndecidedError
from graphrt.freezing import rows
from graphrt.freezing.nodes import Nodes
from graphrt.freezing.static_values import shapes_in
from graphrt.loading.binding import KEEP_TRAINING
from graphrt.loading.candidates import Candidate
from graphrt.loading.request import Request
from graphrt.loading.source import Source
from graphrt.spec import Shape, Spec

SIZES_FOR_OPEN_AXES = (64, 224, 1)


@dataclass(frozen=True)
class Reading:
    """One way to read a graph. `fed` has the whole shape and the batch axis of each input and state."""

    fed: Mapping[str, tuple[Shape, int | None]]
    size: int | None  # The batch size, where the graph fixes it.
    trace: rows.Trace | None = None
    open_size: int = SIZES_FOR_OPEN_AXES[0]

    @property
    def doubt(self) -> rows.Doubt | None:
        return self.trace.doubt if self.trace else rows.Doubt("unknown", "has shapes that cannot be worked out")

    @property
    def places(self) -> list[rows.Place | None]:
        return self.trace.places if self.trace else []

    @property
    def kinds(self) -> set[str]:
        return {doubt.kind for doubt in self.trace.doubts} if self.trace else {"unknown"}

    @property
    def singly(self) -> bool:
        return self.size == 1 or self.doubt is not None

    @property
    def shapes_as_run(self) -> dict[str, Shape]:
        count = self.size or (1 if self.singly else None)
        return {
            tensor: tuple(count if axis == batch else length for axis, length in enumerate(shape))
            for tensor, (shape, batch) in self.fed.items()
        }


def declared_shapes(inputs: Mapping[str, Candidate], request: Request) -> dict[str, Shape]:
    """What is known of each input's shape before its batch axis is."""
    for option in ("input_shape", "input_dtype", "batch_axis"):
        value = getattr(request, option)
        by_name = isinstance(value, Mapping)
        if (by_name and value.keys() - inputs.keys()) or (
            value is not None and not by_name and len(inputs) > 1 and option != "batch_axis"
        ):
            raise InputError(f"Expected {option}= to be a dict with keys among {list(inputs)}, found {value!r}.")
    shapes = {}
    for name, given in inputs.items():
        dtype, axis = request.of_input("input_dtype", name), request.of_input("batch_axis", name)
        if dtype is not None and Spec((), dtype).dtype != Spec((), given.dtype).dtype:
            raise InputError(f"input_dtype= is {dtype}, but the model takes {given.dtype.name}. Leave it out.")
        wanted = request.of_input("input_shape", name)
        if wanted is None and given.shape.rank is None:
            raise UndecidedError(
                f"The input {given.name!r} has no declared shape. Pass input_shape= that of one observation.",
                input_shape={name: ...} if len(inputs) > 1 else ...,
            )
        shape = (None,) * (len(wanted) + 1) if given.shape.rank is None else tuple(given.shape.as_list())
        if axis is not None and (isinstance(axis, bool) or axis not in range(len(shape))):
            raise InputError(f"Expected batch_axis= to be an axis of {given.name!r}, {shape}; found {axis!r}.")
        is_whole = wanted is not None and len(wanted) == len(shape)
        shapes[given.tensor] = _merged(shape, wanted, None, given.name) if is_whole else shape
    return shapes


def _merged(shape: Shape, wanted: Shape, axis: int | None, name: str) -> Shape:
    whole = wanted if axis is None or len(wanted) == len(shape) else (*wanted[:axis], None, *wanted[axis:])
    if not tf.TensorShape(shape).is_compatible_with(whole):
        raise InputError(f"input_shape={wanted} doesn't fit the input {name!r}, whose shape is {shape}.")
    return tuple(tf.TensorShape(shape).merge_with(whole).as_list())


class Batching:
    def __init__(
        self,
        source: Source,
        request: Request,
        inputs: Mapping[str, Candidate],
        state: Mapping[str, Shape],
        results: Sequence[str],
    ) -> None:
        self._source, self._nodes, self._request, self._inputs = source, source.nodes, request, inputs
        self._state, self._results = state, results
        self._shapes = declared_shapes(inputs, request)
        self._main = max(inputs, key=lambda name: len(self._shapes[inputs[name].tensor]))
        self._title = repr(inputs[self._main].name)

    def decide(self, allows_statistics: bool) -> Reading:
        is_told = self._request.batch_axis is not None
        shape = self._shapes[self._inputs[self._main].tensor]
        usual = self._reading(0)
        if usual is None or not any(axis is not None for _, axis in usual.fed.values()):
            others = [] if is_told or usual else list(self._proved_along_other_axes(shape))
            if usual is None and len(others) != 1:
                wanted = self._request.of_input("input_shape", self._main)
                raise InputError(f"input_shape={wanted} doesn't fit the input {self._title}, whose shape is {shape}.")
            return self._taken(others[0]) if others else self._whole("it has no axis that could be one")
        doubt, is_open = usual.doubt, usual.size is None
        takes_open_state = usual.size == 1 and any(None in one for one in self._state.values())
        if not is_told and (takes_open_state or (doubt and usual.size != 1)):
            others = list(self._proved_along_other_axes(shape))
            if len(others) == 1 and (not is_open or (doubt and doubt.kind == "sequence")):
                return self._taken(others[0])
            if others and doubt and doubt.kind != "noise":
                axis = others[0].fed[self._inputs[self._main].tensor][1]
                raise UndecidedError(
                    f"Along axis 0 of {self._title} the graph {doubt.text}, while along axis {axis} it treats each "
                    f"slice alone. Pass batch_axis={axis} if time comes first, or else batch_axis=0.",
                    batch_axis=axis,
                )
        if doubt is None:
            return self._taken(usual)
        could_be_whole = not is_open and usual.size != 1 and "sequence" in usual.kinds
        if doubt.kind == "statistics" and not allows_statistics and not could_be_whole:
            raise UndecidedError(
                f"The graph {doubt.text}: it normalises by the statistics of the batch, as in training, and doesn't "
                "show their moving averages. Load a checkpoint with a build function that passes is_training=False. "
                f"If axis 0 is no batch, pass input_shape={shape}. If the model is meant to work this way, pass "
                f"constants={{{KEEP_TRAINING!r}: True}}.",
                constants={KEEP_TRAINING: True},
            )
        if is_told or usual.size == 1:
            return self._taken(usual)
        if is_open:
            if doubt.kind in ("sequence", "pooled") and not (self._state or self._source.settled):
                raise UndecidedError(
                    f"The graph {doubt.text}, so axis 0 of {self._title} looks like time, not a batch. Pass "
                    f"input_shape={shape} to encode whole sequences, state= to go step by step, or batch_axis= the "
                    "axis along which each observation should run alone.",
                    input_shape=shape if len(self._inputs) == 1 else {self._main: shape},
                )
            return self._taken(usual)
        if usual.kinds <= {"noise", "unknown"} and self._results_lead_with(usual):
            return self._taken(usual)
        if self._request.of_input("input_shape", self._main) is not None:
            raise ModelError(
                f"The graph has a fixed batch size, and {doubt.text}. Pass input_shape= the shape of the whole batch, "
                "or batch_axis=0 to fill the batch with one observation at a time."
            )
        return self._whole(f"along axis 0 the graph {doubt.text}")

    def _proved_along_other_axes(self, shape: Shape) -> Iterator[Reading]:
        for axis in range(1, len(shape)):
            reading = self._reading(axis) if shape[axis] is None else None
            if reading and reading.size is None and reading.kinds <= {"noise"}:
                yield reading

    def _taken(self, reading: Reading) -> Reading:
        axis, doubt = reading.fed[self._inputs[self._main].tensor][1], reading.doubt
        record = self._source.proved if self._request.batch_axis is None else self._source.told
        where = f"Axis {axis} of {self._title} is the batch" + (f", of size {reading.size}" if reading.size else "")
        if reading.size == 1 or doubt is None:
            record(f"{where}." if reading.size == 1 else f"{where}, and no row affects another.")
        else:
            record(f"{where}. Each observation runs alone, since the graph {doubt.text}.")
        return reading

    def _whole(self, reason: str) -> Reading:
        is_told = self._request.of_input("input_shape", self._main) is not None
        (self._source.told if is_told else self._source.proved)(
            f"{self._title} has no batch axis" + ("." if is_told else f": {reason}.")
        )
        return Reading({tensor: (shape, None) for tensor, shape in (self._shapes | dict(self._state)).items()}, 1)

    def _reading(self, axis: int) -> Reading | None:
        """With the batch along this axis of the main input. None if input_shape= rules that out."""
        fed: dict[str, tuple[Shape, int | None]] = {}
        for name, given in self._inputs.items():
            shape, wanted = self._shapes[given.tensor], self._request.of_input("input_shape", name)
            along = self._request.of_input("batch_axis", name)
            if along is None:
                along = (
                    axis if shape[axis : axis + 1] == (None,) and (name == self._main or axis + 1 < len(shape)) else 0
                )
            if not shape or (wanted is not None and len(wanted) == len(shape)):
                along = None
            elif wanted is not None:
                try:
                    shape = _merged(shape, wanted, along, given.name)
                except InputError:
                    if name != self._main:
                        raise
                    return None
            fed[given.tensor] = shape, along
        # A vector of fixed length is one observation, unless the user or the other inputs say that it is a batch.
        is_told = self._request.batch_axis is not None or self._request.input_shape is not None
        lengths = [shape[along] for shape, along in fed.values() if along is not None and (len(shape) > 1 or is_told)]
        size = next(filter(None, lengths), None)
        for tensor, (shape, along) in fed.items():
            if along is not None and (shape[along] not in (None, size) or (shape == (1,) and not is_told)):
                fed[tensor] = shape, None
        if all(along is None for _, along in fed.values()):
            return Reading(fed, 1)
        for option in [size] if size else [None, *self._sizes_in_graph(fed)]:
            if traced := self._traced(fed, option):
                return traced
        return Reading(self._with_state(fed, size), size)

    def _with_state(
        self, fed: Mapping[str, tuple[Shape, int | None]], size: int | None
    ) -> dict[str, tuple[Shape, int | None]]:
        def axis_of(shape: Shape) -> int | None:
            return next((shape.index(length) for length in (None, size) if length in shape), None)

        return {**fed, **{tensor: (shape, axis_of(shape)) for tensor, shape in self._state.items()}}

    def _sizes_in_graph(self, fed: Mapping[str, tuple[Shape, int | None]]) -> list[int]:
        """A batch size that is written into the graph (a zero state, noise, a reshape) shows only further on."""
        shape_of = shapes_in(
            self._nodes.tensors(self._results, {tensor: shape for tensor, (shape, _) in fed.items()}), self._nodes
        )
        shapes = [*self._state.values(), *map(shape_of, self._results)]
        return list(dict.fromkeys([*(shape[0] for shape in shapes if shape and shape[0]), 1]))

    def _traced(self, fed: Mapping[str, tuple[Shape, int | None]], size: int | None) -> Reading | None:
        reading = Reading(self._with_state(fed, size), size)
        has_open_axes = any(
            length is None and axis != along
            for shape, along in reading.fed.values()
            for axis, length in enumerate(shape)
        )
        for open_size in SIZES_FOR_OPEN_AXES if has_open_axes else (1,):
            sized = {
                tensor: (tuple(length or open_size for length in shape), along)
                for tensor, (shape, along) in reading.fed.items()
            }
            try:
                trace = rows.trace(self._nodes, sized, self._results, size)
            except ValueError:  # TensorFlow finds that the shapes don't fit.
                continue
            if not trace.doubts and not self._keeps_its_layout(reading, trace, has_open_axes):
                trace.doubts.append(rows.Doubt("unknown", "lays out its results in a way of its own"))
            return replace(reading, trace=trace, open_size=open_size)
        return None

    def _keeps_its_layout(self, reading: Reading, trace: rows.Trace, has_open_axes: bool) -> bool:
        places = [place for place in trace.places if place]
        next_values = places[len(places) - len(self._state) :]
        return (
            all(along is not None for _, along in reading.fed.values())
            and all(
                place[:2] == (reading.fed[tensor][1], 1) for tensor, place in zip(self._state, next_values, strict=True)
            )
            and not (has_open_axes and any(place.per_row > 1 for place in places))
        )

    def _results_lead_with(self, reading: Reading) -> bool:
        outputs = self._results[: len(self._results) - len(self._state)]
        shape_of = shapes_in(self._nodes.tensors(outputs), self._nodes)
        return all((shape_of(tensor) or (None,))[0] in (reading.size, None) for tensor in outputs)


def pin_squeezes(nodes: Nodes, trace: rows.Trace) -> None:
    """A Squeeze without axes would also drop the batch axis of a single observation."""
    for name, axes in trace.squeezed.items():
        if name in nodes and axes:
            nodes[name].attr["squeeze_dims"].list.i[:] = axes
        elif name in nodes:
            nodes.put(name, "Identity", nodes[name].input, T=nodes[name].attr["T"])
