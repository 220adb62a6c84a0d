"""Encoder: observations in, latents out."""

from __future__ import annotations

import os
import warnings
from dataclasses import replace
from typing import Any

from graphrt._files import local_path
from graphrt._frames import user_line
from graphrt._process import collector_paused
from graphrt.errors import InputError, ModelWarning
from graphrt.loading import exported
from graphrt.loading.request import Request, absolute
from graphrt.model.engines.starting import Settings
from graphrt.model.model import Model
from graphrt.preprocessing.function import Function
from graphrt.preprocessing.staged_runner import StagedRunner


class Encoder(Function):
    """A trained model, frozen between its inputs and outputs. Made by load_encoder()."""

    def __init__(self, runner: StagedRunner, request: Request) -> None:
        super().__init__(runner)
        self._request = request

    def reset(self) -> None:
        """Start the state of direct calls afresh. Each wrapped env has its own, which restarts with its episodes."""
        with self._runner.lock:
            self._runner.state = None

    def reload(self, source: Any = None, *, weights: Any = None) -> None:
        """Take newer weights: from where the old ones came from, or from another source or Encoder.

        Every env that wraps this encoder sees them from its next step. If loading fails, the old ones stay.
        """
        self._runner.require_open()
        if isinstance(source, Encoder):
            self._runner.adopt(source._runner)
            self._request = source._request
            return
        request = self._request
        if source is not None:
            request = replace(request, source=absolute(source), reads_checkpoints=False)
        if source is not None or weights is not None:
            request = replace(request, weights=absolute(weights))
        if request.source is None:
            raise InputError("This encoder is a copy of one made from objects in memory. Pass reload() a source.")
        core, request = load_model(request, self._runner.settings, announce_sampling=not self.sampled)
        with self._runner.lock:
            self._runner.replace_core(core)
            self._request = request

    def save(self, path: str | os.PathLike[str]) -> None:
        """By the path's ending: a frozen graph (.pb, .pbtxt), .onnx or .tflite; otherwise a SavedModel folder."""
        self._runner.require_open()
        target, model = local_path(path), self._runner.model
        if target.suffix.lower() in exported.ENGINE_BY_SUFFIX:
            exported.write(model, target, self._runner.session)
        else:
            from graphrt.loading.saving import save_model

            save_model(self._runner.session().model if not model.graph else model, target)

    def map_dataset(self, dataset: Any, column: Any, latent_column: str = "latent", **options: Any) -> Any:
        """A Ray Data set with one more column, the latents of `column`. Options go to its map_batches()."""
        from graphrt.loading.ray_data import map_dataset

        return map_dataset(self, dataset, column, latent_column, options)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_request": self._request.portable()}

    def __repr__(self) -> str:
        front = "preprocessing -> " if self._runner.awaiting else ""
        return f"<Encoder {front}{self._runner.known.describe()}{', sampled' if self.sampled else ''}>"


def load_model(request: Request, settings: Settings, announce_sampling: bool = True) -> tuple[Model, Request]:
    """The model, and the request to repeat for a reload."""
    if exported.is_exported(request.source):
        return exported.read(request, settings), request
    with collector_paused():
        from graphrt.loading.freezer import freeze

    model, notes, reads_checkpoints = freeze(request, settings)
    if model.sampled and announce_sampling:
        repeat = "pass seed=" if model.seedable else "note that its random ops cannot be seeded"
        name = getattr(request.output, "name", request.output)
        notes.append(
            f"The output{f' {name!r}' if isinstance(name, str) else ''} is sampled: the same observation gives a "
            f"different latent each time. For a VAE, output= its mean is the usual choice; otherwise {repeat}."
        )
    line = user_line()
    for note in notes:
        warnings.warn_explicit(note, ModelWarning, line.file, line.number)
    return model, replace(request, reads_checkpoints=reads_checkpoints)
