"""load_encoder: any supported source to an Encoder."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from graphrt.errors import InputError
from graphrt.loading import exported
from graphrt.loading.encoder import Encoder, load_model
from graphrt.loading.following import FollowingRunner
from graphrt.loading.request import Request, absolute
from graphrt.model.engines.starting import Settings
from graphrt.model.model import SOLE_INPUT, Model
from graphrt.preprocessing.function import runner_of
from graphrt.preprocessing.preprocessor import Preprocessor
from graphrt.preprocessing.stage import Stage
from graphrt.preprocessing.staged_runner import StagedRunner
from graphrt.spec import Shape, Spec


def load_encoder(
    source: Any,
    *,
    output: Any = None,
    input: Any = None,
    state: Sequence[Any] | None = None,
    constants: Mapping[Any, Any] | None = None,
    preprocess: Any = None,
    engine: str | None = None,
    weights: Any = None,
    input_shape: Sequence[int | None] | Mapping[str, Sequence[int | None]] | None = None,
    input_dtype: Any = None,
    batch_axis: int | Mapping[str, int] | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    session: Any = None,
    tags: str | Sequence[str] | None = None,
    seed: int | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> Encoder:
    """Freeze the part of a trained model between its inputs and outputs.

    source: a path (checkpoint, frozen graph, SavedModel, TF-Hub module, Keras file, stable-baselines agent, .onnx,
        .tflite), a Keras model, a live Session or one of its tensors, a Runtime, or a function that builds the model.
    output, input: a tensor, signature or layer name, or an index; or a dict of them, for several with names of your
        choice. Inferred if there is only one.
    state: pairs of tensors (in, out) or (in, out, first value), carried from call to call. [] starts afresh each time.
    constants: values for other placeholders, such as {"keep_prob": 1.0}.
    preprocess: a list of graphrt.preprocessing steps, or a Preprocessor, to run in the same graph; or a dict by input.
    engine: "session" (the default), "litert", "onnx", or "auto" for the fastest of those that agree.
    weights: a checkpoint, a file of weights, or arrays in a list or a dict, for a source that lacks them or has others.
    input_shape, input_dtype: of one observation as the model takes it, if the source doesn't say; or a dict by input.
    batch_axis: of the input, where the graph doesn't show it.
    custom_objects: Keras classes and functions by name, and a function for each Lambda layer by the layer's name.
    session: the Session that holds the weights of a tensor or a graph-mode Keras model.
    tags: which graph of a SavedModel or TF-Hub module to take.
    seed: makes a sampled output repeatable.
    device: "cpu", "gpu" or "gpu:N".
    threads: the most that one call may use; by default every core.
    """
    for name, mapping in (("constants", constants), ("custom_objects", custom_objects)):
        if mapping is not None and not isinstance(mapping, Mapping):
            raise InputError(f"Expected {name} to be a dict by name, found {type(mapping).__name__}.")
    request = Request(
        absolute(source),
        output,
        input,
        state,
        batch_axis,
        dict(constants or {}),
        absolute(weights),
        {name: _shape(one) for name, one in input_shape.items()}
        if isinstance(input_shape, Mapping)
        else _shape(input_shape),
        input_dtype,
        dict(custom_objects or {}),
        session,
        tags,
    )
    follows = is_runtime(source)
    if follows and engine not in (None, "session"):
        raise InputError("A Runtime's weights change, and only engine='session' can follow them. Leave engine= out.")
    default = "auto" if exported.is_exported(request.source) else "session"
    settings = Settings(default if engine is None else engine, device, threads, weights_change=follows)
    named_stages = _stages(preprocess)
    core, request = load_model(request, settings)
    stages = _by_input(named_stages, core)
    runner = (
        FollowingRunner(core, stages, settings, source._followed) if follows else StagedRunner(core, stages, settings)
    )
    encoder = Encoder(runner, request)
    encoder.seed(seed)
    return encoder


def is_runtime(source: object) -> bool:
    module = sys.modules.get("graphrt.runtime.core")
    return module is not None and isinstance(source, module.Runtime)


def _shape(given: Sequence[int | None] | None) -> Shape | None:
    return None if given is None else Spec(given).shape


def _stages(preprocess: Any) -> dict[str | None, Stage]:
    named = preprocess if isinstance(preprocess, Mapping) else {} if preprocess is None else {None: preprocess}
    return {
        name: runner_of(steps).stages[SOLE_INPUT] if isinstance(steps, Preprocessor) else Stage.of(steps)
        for name, steps in named.items()
    }


def _by_input(stages: Mapping[Any, Stage], core: Model) -> dict[str, Stage]:
    if None in stages and len(core.inputs) == 1:
        return dict.fromkeys(core.inputs, stages[None])
    if stages.keys() - core.inputs.keys():
        raise InputError(f"Expected preprocess= to be a dict with keys among the inputs, {list(core.inputs)}.")
    return dict(stages)
