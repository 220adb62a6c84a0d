"""Encoder: observations in, latents out."""

from __future__ import annotations

import os
import threading
import weakref
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphrt.errors import ClosedError, InputError, ModelError
from graphrt.runtime.engines.base import Engine
from graphrt.runtime.frozen_model import FrozenModel
from graphrt.runtime.noise import Noise
from graphrt.runtime.spec import Spec, probe_values

_encoders: weakref.WeakSet[Encoder] = weakref.WeakSet()


class Origin(NamedTuple):
    """What load_encoder was given."""

    source: Any
    arguments: dict[str, Any]

    def portable(self) -> Origin:
        """Without live objects and user code, which a copy in another process could not use."""
        arguments = dict(self.arguments, session=None, custom_objects={})
        for key in ("input", "output"):
            arguments[key] = getattr(arguments[key], "name", arguments[key])
        arguments["constants"] = {getattr(key, "name", key): value for key, value in arguments["constants"].items()}
        weights_on_disk = arguments["weights"] is None or isinstance(arguments["weights"], Path)
        on_disk = isinstance(self.source, Path) and weights_on_disk
        return Origin(self.source if on_disk else None, arguments if on_disk else dict(arguments, weights=None))


class Encoder:
    """A trained model, frozen between one input and one output. Made by load_encoder(); safe to share between threads."""

    def __init__(self, model: FrozenModel, origin: Origin, seed: int | None, device: str) -> None:
        self._set_up(model, origin, Noise(), device)
        self.seed(seed)
        self._start()

    def _set_up(self, model: FrozenModel, origin: Origin, noise: Noise, device: str) -> None:
        self._model, self._origin, self._noise, self._device = model, origin, noise, device
        self._shape, self._dtype = model.input_spec.shape, model.input_spec.dtype
        self._closed = False
        self._forget_engine()
        _encoders.add(self)

    def _forget_engine(self) -> None:
        self._engine: Engine | None = None
        self._changing = threading.RLock()

    def _start(self) -> Engine:
        """Copies start at their first call: wrappers deep-copy their arguments, and most such copies never run."""
        with self._changing:
            self._require_open()
            if self._engine is None:
                self._engine = self._warm_engine(self._model)
            return self._engine

    def _warm_engine(self, model: FrozenModel) -> Engine:
        from graphrt.runtime.engines.session import SessionEngine

        engine = SessionEngine(model, self._device)
        if None not in model.input_spec.shape:
            engine.one(probe_values(model.input_spec, 1)[0, ...], Noise())
        return engine

    def _require_open(self) -> None:
        if self._closed:
            raise ClosedError("Cannot use this encoder after close(). Load it again, or close it later.")

    @property
    def input_spec(self) -> Spec:
        """The shape and dtype of one observation."""
        return self._model.input_spec

    @property
    def output_spec(self) -> Spec:
        """The shape and dtype of one latent."""
        return self._model.output_spec

    @property
    def sampled(self) -> bool:
        """Whether the same observation gives different latents."""
        return self._model.sampled

    @property
    def graph(self) -> Any:
        """The finalized tf.Graph."""
        return self._start().graph  # type: ignore[attr-defined]

    def __call__(self, observation: Any) -> np.ndarray:
        """The latent of one observation, as a new array."""
        return self._encode(observation, self._noise).copy()

    def _encode(self, observation: Any, noise: Noise) -> np.ndarray:
        """The result may share memory with the observation or the weights."""
        if not (type(observation) is np.ndarray and observation.dtype is self._dtype
                and observation.shape == self._shape):
            observation = self._model.input_spec.convert(observation, "the observation")
        return (self._engine or self._start()).one(observation, noise)

    def batch(self, observations: Any) -> np.ndarray:
        """The latents of any number of observations, stacked along the first axis, as a new array."""
        return self._encode_batch(observations, self._noise).copy()

    def _encode_batch(self, observations: Any, noise: Noise) -> np.ndarray:
        observations = Spec((None, *self._shape), self._dtype).convert(observations, "the batch of observations")
        return (self._engine or self._start()).batch(observations, noise)

    def seed(self, seed: int | None) -> None:
        """Restart the noise of a sampled output. Wrapped envs have their own, which reset(seed=) restarts."""
        if seed is not None and not self._model.seedable:
            raise ModelError("This model draws random numbers inside a loop, or with an op that has no stateless "
                             "form, so it cannot be seeded. Choose an output before the sampling, such as the mean.")
        self._noise = Noise(seed)

    def reload(self, source: Any = None, *, weights: Any = None) -> None:
        """Take newer weights: from where the old ones came from, or from another source or Encoder.

        Every env that wraps this encoder sees them from its next step. If loading fails, the old ones stay.
        """
        self._require_open()
        if isinstance(source, Encoder):
            model, origin = source._model, source._origin
        else:
            from graphrt.encoders.loading import absolute, freeze

            arguments = dict(self._origin.arguments)
            if source is not None or weights is not None:
                arguments["weights"] = absolute(weights)
            origin = Origin(self._origin.source if source is None else absolute(source), arguments)
            if origin.source is None:
                raise InputError("This encoder is a copy of one made from objects in memory. Pass reload() a source.")
            model = freeze(origin, self._device, announce_sampling=not self.sampled)
        if (model.input_spec, model.output_spec) != (self.input_spec, self.output_spec):
            raise ModelError(f"Expected the new model to map {self.input_spec} to {self.output_spec}, as this one "
                             f"does; found {model.input_spec} to {model.output_spec}. Load it as a new encoder.")
        engine = self._warm_engine(model)
        with self._changing:
            self._require_open()
            # The old engine ends with the last call that is still using it.
            self._model, self._origin, self._engine = model, origin, engine

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a frozen graph if the path ends in .pb or .pbtxt, and otherwise a SavedModel folder."""
        from graphrt.encoders.saving import save_model

        self._require_open()
        save_model(self._model, Path(path).expanduser())

    def close(self) -> None:
        with self._changing:
            engine, self._engine, self._closed = self._engine, None, True
        if engine is not None:
            engine.close()

    def __enter__(self) -> Encoder:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        self._require_open()
        return {"model": self._model, "origin": self._origin.portable(), "noise": self._noise, "device": self._device}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set_up(**state)

    def __repr__(self) -> str:
        return f"<Encoder {self.input_spec} -> {self.output_spec}{', sampled' if self.sampled else ''}>"


def _restart_in_child() -> None:
    for encoder in list(_encoders):
        encoder._forget_engine()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart_in_child)
