"""What `graphrt inspect` shows of a model file."""

from __future__ import annotations

import re
from typing import NamedTuple

from graphrt.errors import ModelError
from graphrt.freezing.training import find_switches
from graphrt.loading import formats
from graphrt.loading.candidates import LATENT_WORDS, Candidate, find_outputs, observation_inputs, open_inputs
from graphrt.loading.extraction import bind_constants, example_constants
from graphrt.loading.load import absolute, explaining
from graphrt.loading.source import Request


class Survey(NamedTuple):
    inputs: list[Candidate]
    outputs: list[Candidate]
    layers: list[Candidate]
    switches: list[str]
    need_code: set[str]
    guessed: bool
    call: str


def survey(model: str, weights: str | None) -> Survey:
    path = absolute(model)
    with explaining(path):
        source = formats.read(path, Request(weights=absolute(weights)))
        nodes = source.nodes
        switches = list(find_switches(nodes))
        bind_constants(source, {})
        likely, layers, obvious = find_outputs(source)
        outputs = likely + layers
        if not outputs:
            raise ModelError(f"{path} computes nothing from a placeholder, so it has no output to offer.")
        behind_gaps = nodes.descendants(name for name in source.gaps if name in nodes)
        need_code = {found.name for found in outputs if found.tensor.partition(":")[0] in behind_gaps}
        best = min(
            likely + layers[::-1],
            key=lambda found: (
                found.name in need_code,
                found != obvious,
                found.sampled,
                found not in likely,
                not re.search(r"mean|(^|[/_])mu($|[/_])", found.name),
                not LATENT_WORDS.search(found.name),
            ),
        )
        inputs = open_inputs(source, nodes.ancestors(found.tensor for found in outputs))
        needed = open_inputs(source, nodes.ancestors([best.tensor]))

    arguments = [repr(model), f"output={best.name!r}"]
    observations = observation_inputs(source, needed)
    if len(observations) > 1:
        arguments.append(f"input={observations[0].name!r}")
    if others := [found for found in needed if found not in observations[:1]]:
        arguments.append(example_constants(others))
    if observations and observations[0].shape.rank is None:
        arguments.append("input_shape=...")
    if weights is not None:
        arguments.append(f"weights={weights!r}")
    call = f"encoder = graphrt.load_encoder({', '.join(arguments)})"
    return Survey(inputs, likely, layers, switches, need_code, best != obvious, call)
