"""From a Source to the Model between the chosen inputs and outputs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import tensorflow as tf

from graphrt.errors import ModelError
from graphrt.freezing import channels, cudnn, loops, pruning, safety, variables
from graphrt.freezing.nodes import VARIABLES
from graphrt.loading import assembly, batching, binding, lost_state, ports, state
from graphrt.loading.candidates import Candidate
from graphrt.loading.request import Request
from graphrt.loading.source import Source
from graphrt.model.engines.starting import Settings
from graphrt.model.model import Model
from graphrt.runtime.weights import checked
from graphrt.spec import Shape, Spec

_MOST_BYTES = 2**31 - 2**24  # A saved or converted graph is one protobuf message.


def extract(source: Source, request: Request, settings: Settings) -> Model:
    request = _completed(request, source)
    nodes = source.nodes
    bindings = binding.bind_constants(source, request.constants)
    outputs = ports.choose_outputs(source, request.output)
    carried = state.told_state(source, request.state)

    def results() -> list[str]:
        return [*outputs.values(), *(one.after for one in carried)]

    if not (source.built_for_inference or source.settled):
        binding.leave_training_mode(source, results(), bindings)
    told = ports.cut_inputs(source, request.input, results())
    state.cut_tensors(source, carried)
    outputs = _through_cuts(source, outputs, told, carried)
    starts_afresh = state.starts_afresh(request.state)
    state.cut_variables(source, carried, list(outputs.values()), bindings.averages, starts_afresh)
    inputs = ports.complete_inputs(source, told, results(), [one.before for one in carried])
    fed = [*(given.tensor for given in inputs.values()), *(one.before for one in carried)]
    state.require_recurrence(nodes, carried, fed[: len(inputs)], list(outputs.values()))

    loop_results = lost_state.loop_results(nodes)
    kept = [*results(), *(one.default for one in carried if one.default), *fed]
    _freeze(source, kept, settings)
    if starts_afresh:
        source.told("Every call starts afresh.")
    unrolling = _Unrolling(
        source, kept, fed, loop_results, None if starts_afresh or source.settled else bindings.by_user
    )
    unrolling.apply(batching.declared_shapes(inputs, request))
    question = batching.Batching(source, request, inputs, {one.before: one.shape for one in carried}, results())
    reading = question.decide(allows_statistics=bindings.keeps_training or source.settled)
    if nodes.in_loops():  # Knowing the batch axis may settle how long they run.
        unrolling.apply(reading.shapes_as_run)
    model = assembly.assemble(source, reading, inputs, outputs, carried, settings.threads)
    takes_dict, gives_dict = ports.has_names(request.input), ports.has_names(request.output)
    return replace(model, takes_dict=takes_dict, gives_dict=gives_dict, decisions=tuple(source.decisions))


def _completed(request: Request, source: Source) -> Request:
    """With what the source knows and the user has left out."""
    if source.default_input:  # The placeholders were made from the shapes, so these have said all that they can.
        is_sole = len(source.default_input) == 1 and request.state
        named = next(iter(source.default_input)) if is_sole else source.default_input
        return replace(
            request, input=named if request.input is None else request.input, input_shape=None, input_dtype=None
        )
    is_cut_elsewhere = request.input is not None or request.output is not None
    known = {
        key: value for key, value in source.arguments.items() if not (is_cut_elsewhere and key in ("input", "output"))
    }
    return replace(request, **{key: value for key, value in known.items() if getattr(request, key) is None})


def _through_cuts(
    source: Source, outputs: dict[str, str], inputs: Mapping[str, Candidate], carried: list[state.Carried]
) -> dict[str, str]:
    """An output that is itself fed gives what was fed."""
    cuts = {f"{given.name}:0": given.tensor for given in inputs.values()} | {
        f"{one.name}:0": one.before for one in carried
    }
    return {name: cuts.get(tensor, tensor) for name, tensor in outputs.items()}


def _freeze(source: Source, kept: list[str], settings: Settings) -> None:
    nodes = source.nodes
    needed = pruning.needed_for(nodes, kept)
    values = _read_variables(source, needed)
    binding.settle_flags(source, needed, values)
    variables.read_as_tensors(nodes, values, needed)
    for name in list(values):
        nodes.put_weight(name, values.pop(name), even_if_small=settings.weights_change)
    nodes.keep_only(kept)
    nodes.lift_large_constants()
    if cudnn.replace_by_plain_ops(nodes):
        source.proved("cuDNN's recurrent ops are replaced by plain ones.")
    if settings.device == "cpu" and channels.move_channels_last(nodes):
        source.proved("Channels-first ops run channels-last, between transposes.")
    nodes.keep_only(kept)
    safety.require_pure(nodes)


def _read_variables(source: Source, needed: set[str]) -> dict[str, np.ndarray]:
    wanted = [node for node in source.nodes.among(needed) if node.op in VARIABLES]
    stored = [node.name for node in wanted if node.name not in source.zero_state]
    found = dict(source.read(stored)) if stored else {}
    values = {}
    for node in wanted:
        spec = variables.variable_spec(node)
        if node.name in source.zero_state and spec:
            found[node.name] = spec.sample()
        if node.name not in found:
            raise ModelError(
                f"The output needs the variable {node.name}, and the weights have no value for it. "
                "Pass weights= a checkpoint or a list that has every variable, not only trainable ones."
            )
        spec = spec or Spec(np.shape(found[node.name]), tf.as_dtype(node.attr["dtype"].type))
        values[node.name] = checked(node.name, spec, found.pop(node.name))
    size = sum(value.nbytes for value in values.values())
    if size > _MOST_BYTES:
        raise ModelError(
            f"The weights take {size / 2**30:.1f} GiB, and a frozen graph holds under 2. "
            "Choose an earlier output, or use a graphrt.Runtime."
        )
    return values


@dataclass
class _Unrolling:
    source: Source
    kept: list[str]
    fed: list[str]
    loop_results: Mapping[str, str]
    told: set[str] | None  # The user's constants. None if the model may start afresh at every call.
    in_sequences: set[str] = field(default_factory=set)

    def apply(self, shapes: Mapping[str, Shape]) -> None:
        """Writes out the loops that these shapes settle, and refuses a recurrent step whose state would be lost."""
        nodes = self.source.nodes
        starts = lost_state.fixed_starts(nodes, lost_state.computed_from(nodes, self.fed))
        origins = {enter: nodes.origin(nodes[enter].input[0]) for enters in starts.values() for enter in enters}
        behind = {name: nodes.ancestors(enters) for name, enters in starts.items()}
        steps = {loop.name: count for loop, count in loops.unroll(nodes, self.kept, shapes)}
        pruning.drop_orderings(nodes)
        nodes.keep_only(self.kept)
        lost: dict[str, str] = {}
        for name, enters in starts.items():
            if steps.get(name) == 1:
                lost |= {origins[enter]: f"{self.loop_results.get(enter, '...')}:0" for enter in enters}
            else:
                self.in_sequences |= behind[name]
        if self.told is not None:
            lost_state.require_none(nodes, self.fed, self.told, lost, self.in_sequences)
