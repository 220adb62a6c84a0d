"""Encoder: observations in, latents out."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, NamedTuple

from graphrt.errors import InputError, ModelError
from graphrt.model.engines import Settings
from graphrt.model.model import FrozenModel
from graphrt.preprocessing.front import Front
from graphrt.preprocessing.fronted import Fronted
from graphrt.preprocessing.signal import Signal


class Origin(NamedTuple):
    """What load_encoder was given."""

    source: Any
    arguments: dict[str, Any]

    def portable(self) -> Origin:
        """Without live objects and user code, which a copy in another process could not use."""
        arguments: dict[str, Any] = {**self.arguments, "session": None, "custom_objects": {}}
        for key in ("input", "output"):
            arguments[key] = getattr(arguments[key], "name", arguments[key])
        arguments["constants"] = {getattr(key, "name", key): value for key, value in arguments["constants"].items()}
        weights_on_disk = arguments["weights"] is None or isinstance(arguments["weights"], Path)
        on_disk = isinstance(self.source, Path) and weights_on_disk
        return Origin(self.source if on_disk else None, arguments if on_disk else dict(arguments, weights=None))


class Encoder(Fronted):
    """A trained model, frozen between one input and one output. Made by load_encoder()."""

    def __init__(self, core: FrozenModel, origin: Origin, front: Front | None, settings: Settings) -> None:
        super().__init__(settings)
        self._origin, self._front = origin, front
        self._take(core)

    def _take(self, core: FrozenModel) -> None:
        if self._awaits_signal:
            self._model = core
        else:
            self._replace_model(self._behind(self._front, core))

    @staticmethod
    def _behind(front: Front | None, core: FrozenModel) -> FrozenModel:
        if front is None or front.model is None:
            return core
        from graphrt.preprocessing.pipeline import put_in_front

        return put_in_front(front.model, core)

    def _assemble(self, front: Front, signal: Signal) -> tuple[Front, FrozenModel]:
        assert self._model is not None
        front = front.built_for(signal)
        return front, self._behind(front, self._model)

    def reload(self, source: Any = None, *, weights: Any = None) -> None:
        """Take newer weights: from where the old ones came from, or from another source or Encoder.

        Every env that wraps this encoder sees them from its next step. If loading fails, the old ones stay.
        """
        self._require_open()
        if isinstance(source, Encoder):
            self._adopt(source)
            return
        from graphrt.loading.load import absolute, freeze

        arguments = dict(self._origin.arguments)
        if source is not None or weights is not None:
            arguments["weights"] = absolute(weights)
        origin = Origin(self._origin.source if source is None else absolute(source), arguments)
        if origin.source is None:
            raise InputError("This encoder is a copy of one made from objects in memory. Pass reload() a source.")
        core = freeze(origin, self._settings, announce_sampling=not self.sampled)
        with self._changing:
            self._require_same_specs(self._behind(self._front, core))
            self._take(core)
            self._origin = origin

    def _adopt(self, other: Encoder) -> None:
        with other._changing:
            model, choice, front, origin = other._model, other._choice, other._front, other._origin
        assert model is not None
        with self._changing:
            if front is None or front.model is None:  # It has only the model, so our own preprocessing stays.
                front = self._front
                whole = self._behind(front, model)
            else:
                whole = model
            self._require_same_specs(whole)
            if front is not None and front.model is None:
                self._model = whole
            elif whole is model and choice.final and other._settings == self._settings:
                # With its converted form, so that a LiteRT worker still needs no TensorFlow.
                self._model, self._choice, self._engine, self._reference = model, choice, None, None
            else:
                self._replace_model(whole)
            self._origin, self._front = origin, front

    def _require_same_specs(self, new: FrozenModel) -> None:
        old = self._model
        assert old is not None
        if (new.input_spec, new.output_spec) != (old.input_spec, old.output_spec):
            raise ModelError(
                f"Expected the new model to map {old.input_spec} to {old.output_spec}, as this one does; "
                f"found {new.input_spec} to {new.output_spec}. Load it as a new encoder."
            )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a frozen graph if the path ends in .pb or .pbtxt, and otherwise a SavedModel folder."""
        from graphrt.loading.saving import save_model

        save_model(self._require_model(), Path(path).expanduser())

    def map_dataset(self, dataset: Any, column: str, latent_column: str = "latent", **options: Any) -> Any:
        """A Ray Data set with one more column, the latents of `column`. Options go to its map_batches()."""
        from graphrt.loading.ray_data import map_dataset

        return map_dataset(self, dataset, column, latent_column, options)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_origin": self._origin.portable()}

    def __repr__(self) -> str:
        given = "preprocessing" if self._awaits_signal or self._model is None else self._model.input_spec
        return f"<Encoder {given} -> {self.output_spec}{', sampled' if self.sampled else ''}>"
