"""load_encoder: any supported source to an Encoder."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from graphrt._frames import user_line
from graphrt._tf.session import summary
from graphrt.errors import GraphrtError, InputError, ModelError, ModelWarning
from graphrt.loading import formats
from graphrt.loading.encoder import Encoder, Origin
from graphrt.loading.extraction import extract
from graphrt.loading.probing import probe
from graphrt.loading.source import Request
from graphrt.model.engines import Settings
from graphrt.model.model import FrozenModel
from graphrt.preprocessing.front import Front
from graphrt.preprocessing.preprocessor import Preprocessor
from graphrt.spec import Spec


def load_encoder(
    source: Any,
    *,
    output: Any = None,
    input: Any = None,
    constants: Mapping[Any, Any] | None = None,
    preprocess: Any = None,
    engine: str = "session",
    weights: Any = None,
    input_shape: Sequence[int | None] | None = None,
    input_dtype: Any = None,
    custom_objects: Mapping[str, Any] | None = None,
    session: Any = None,
    seed: int | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> Encoder:
    """Freeze the part of a trained model between one input and one output.

    source: a path (checkpoint, frozen graph, SavedModel, .h5, .keras, Keras .json), a Keras model, a live
        Session or one of its tensors, or a function that builds the model from a placeholder.
    output, input: a tensor, signature or layer name, or an index. Inferred if there is one sensible choice.
    constants: values for other placeholders, such as {"keep_prob": 1.0}.
    preprocess: a list of graphrt.preprocessing steps, or a Preprocessor, to run in the same graph.
    engine: "session", "litert", or "auto" for the faster of those that agree.
    weights: a checkpoint, a Keras weights file or a list of arrays, for a source that lacks them or has others.
    input_shape, input_dtype: of one observation as the model takes it, where the source doesn't say.
    custom_objects: Keras classes and functions by name, and a function for each Lambda layer by the layer's name.
    session: the Session that holds the weights of a tensor or a graph-mode Keras model.
    seed: makes a sampled output repeatable.
    device: "cpu", "gpu" or "gpu:N".
    threads: the most that one call may use; by default every core.
    """
    for name, mapping in (("constants", constants), ("custom_objects", custom_objects)):
        if mapping is not None and not isinstance(mapping, Mapping):
            raise InputError(f"Expected {name} to be a dict by name, found {type(mapping).__name__}.")
    settings = Settings(engine, device, threads)
    if isinstance(preprocess, Preprocessor):
        front = preprocess._front
    else:
        front = None if preprocess is None else Front.of(preprocess)
    shape = None if input_shape is None else Spec(input_shape).shape
    request = Request(
        output, input, dict(constants or {}), absolute(weights), shape, input_dtype, dict(custom_objects or {}), session
    )
    origin = Origin(absolute(source), vars(request))
    encoder = Encoder(freeze(origin, settings), origin, front, settings)
    encoder.seed(seed)
    return encoder


def absolute(source: Any) -> Any:
    """A path stays valid for reload() after a change of folder. Anything else passes through."""
    if not isinstance(source, str | os.PathLike):
        return source
    text = os.fsdecode(source)
    if not text:
        raise InputError("Expected the path of a model, found an empty string.")
    if "\\" in text and not os.path.lexists(text):
        text = text.replace("\\", "/")
    return Path(text).expanduser().absolute()


def freeze(origin: Origin, settings: Settings, announce_sampling: bool = True) -> FrozenModel:
    request = Request(**origin.arguments)
    with explaining(origin.source, built_in_memory=True):
        source = formats.read(origin.source, request)
    with explaining(origin.source):
        extracted = extract(source, request)
        model = probe(extracted, request, settings)
    notes = extracted.notes
    if model.sampled and announce_sampling:
        repeat = "pass seed=" if model.seedable else "note that its random ops cannot be seeded"
        notes.append(
            f"The output {extracted.output_name!r} is sampled: the same observation gives a different latent "
            f"each time. For a VAE, output= its mean is the usual choice; otherwise {repeat}."
        )
    line = user_line()
    for note in notes:
        warnings.warn_explicit(note, ModelWarning, line.file, line.number)
    return model


@contextlib.contextmanager
def explaining(source: Any, built_in_memory: bool = False) -> Iterator[None]:
    """A damaged or foreign file can fail anywhere in TensorFlow or Keras. The user's own code keeps its errors."""
    try:
        yield
    except GraphrtError:
        raise
    except Exception as error:
        if isinstance(source, Path):
            raise ModelError(
                f"Cannot load {source}: {summary(error)}\nThe file is damaged, or holds something that "
                "this TensorFlow cannot run. Copy it again, or export the model anew."
            ) from error
        if built_in_memory or not isinstance(error, tf.errors.OpError | ValueError | KeyError):
            raise
        raise ModelError(
            f"Cannot make an encoder of this {type(source).__name__}: {summary(error)}\n"
            "Choose another input= or output=."
        ) from error
