"""What `graphrt inspect` shows of a model file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from graphrt.errors import ModelError, UndecidedError
from graphrt.freezing.nodes import Nodes, data_inputs, node_name
from graphrt.freezing.sampling import is_random
from graphrt.loading import freezer
from graphrt.loading.binding import bind_constants
from graphrt.loading.candidates import LATENT_WORDS, Candidate, find_outputs, open_inputs
from graphrt.loading.formats import recognition
from graphrt.loading.request import Request
from graphrt.model.engines.starting import Settings
from graphrt.model.model import Model

_MOST_QUESTIONS = 6


class Survey(NamedTuple):
    inputs: list[Candidate]
    outputs: list[Candidate]
    layers: list[Candidate]
    need_code: set[str]
    guesses: list[str]  # The arguments that the user should check.
    arguments: dict[str, Any]
    model: Model | None  # What the arguments load.
    problem: str | None  # Or why they don't.


def survey(request: Request) -> Survey:
    arguments: dict[str, Any] = {}
    try:
        with freezer.reading(request):
            source = recognition.read(request)
    except UndecidedError as error:
        arguments |= error.arguments
        with freezer.reading(request):
            source = recognition.read(replace(request, **arguments))
    guesses = list(arguments)
    with freezer.cutting(request):
        nodes = source.nodes
        bind_constants(source, {})
        likely, layers, obvious = find_outputs(source)
        outputs = likely + layers
        if not outputs:
            raise ModelError(f"{request.source} computes nothing from a placeholder, so it has no output to offer.")
        behind_gaps = nodes.descendants(name for name in source.gaps if name in nodes)
        need_code = {found.name for found in outputs if node_name(found.tensor) in behind_gaps}
        means = _means_of_noise(nodes)
        best = min(
            likely + layers[::-1],
            key=lambda found: (
                found.name in need_code,
                found != obvious,
                found.sampled,
                nodes.origin(found.tensor) not in means,
                found not in likely,
                not re.search(r"mean|(^|[/_])mu($|[/_])", found.name),
                not LATENT_WORDS.search(found.name),
            ),
        )
        inputs = open_inputs(source, nodes.ancestors(found.tensor for found in outputs))
    if not source.settled and request.output is None:
        arguments["output"] = best.name
        guesses += ["output"] * (best != obvious)
    model, problem = _answer_questions(request, arguments, guesses)
    return Survey(inputs, likely, layers, need_code, guesses, arguments, model, problem)


def _means_of_noise(nodes: Nodes) -> set[str]:
    """Each tensor that noise is added to."""
    drawn = nodes.descendants(node.name for node in nodes if is_random(node) or "StatelessRandom" in node.op)
    sums = [data_inputs(node) for node in nodes.among(drawn) if node.op in ("Add", "AddV2")]
    return {nodes.origin(term) for terms in sums for term in terms if node_name(term) not in drawn}


def _answer_questions(
    request: Request, arguments: dict[str, Any], guesses: list[str]
) -> tuple[Model | None, str | None]:
    """Loads the model, and adds to `arguments` the likeliest answer to each question that this raises."""
    for _ in range(_MOST_QUESTIONS):
        try:
            return freezer.freeze(replace(request, **arguments), Settings()).model, None
        except UndecidedError as error:
            problem, before = str(error), repr(arguments)
            for key, value in error.arguments.items():
                known = arguments.get(key)
                if isinstance(known, Mapping) and isinstance(value, Mapping) and key != "input":
                    value = {**known, **value}
                elif isinstance(known, list) and isinstance(value, list):
                    value = known + value
                arguments[key] = value
                guesses += [key] * (key not in guesses)
            if repr(arguments) == before or re.search(r"Ellipsis|'\.\.\.'", repr(arguments)):
                break
        except ModelError as error:
            return None, str(error)
    return None, problem
