"""Runs a model behind preprocessing, which becomes a graph once each input's shape and range are known."""

from __future__ import annotations

from collections.abc import Mapping

from graphrt.errors import InputError, ModelError
from graphrt.model import arguments
from graphrt.model.engines.base import Engine
from graphrt.model.engines.starting import Settings
from graphrt.model.model import SOLE_INPUT, Model
from graphrt.model.runner import NamedCaller, Runner
from graphrt.preprocessing.signal import Signal
from graphrt.preprocessing.stage import Stage
from graphrt.spec import Spec


class StagedRunner(Runner):
    def __init__(self, core: Model | None, stages: Mapping[str, Stage], settings: Settings) -> None:
        """Without a core, the one stage is the whole model."""
        super().__init__(settings)
        self.core, self.stages = core, dict(stages)
        if not self.awaiting:
            self.replace_model(_compose(core, stages))

    @property
    def awaiting(self) -> list[str]:
        """The inputs whose preprocessing has not seen an observation or a space yet."""
        return [name for name, stage in self.stages.items() if stage.signal is None]

    @property
    def input_names(self) -> list[str]:
        return list(self.core.inputs) if self.core else [SOLE_INPUT]

    @property
    def model(self) -> Model:
        if self._model is None:
            raise InputError(
                "The preprocessing doesn't know the shape of its observations yet. Call it or wrap an env "
                "first, or use Preprocessor(steps, env.observation_space)."
            )
        return self._model

    @property
    def known(self) -> Model:
        """The whole model, or the core while the preprocessing waits."""
        return self._model or self.core or self.model

    def fit(self, signals: Mapping[str, Signal]) -> None:
        """Build the steps for these observations; or, if they are built, check that they suit them."""
        with self.lock:
            self.require_open()
            stages = dict(self.stages)
            for name, stage in self.stages.items():
                if stage.signal is None:
                    stages[name] = stage.built_for(signals[name], exact_bounds=self.core is None)
                elif name in signals and stage.signal.shape == signals[name].shape:
                    stage.check_fits(signals[name])
            if self.awaiting:
                self.replace_model(_compose(self.core, stages))
                self.stages = stages

    def caller_for(self, observation: object, batched: bool) -> Engine | NamedCaller:
        with self.lock:
            signals = {}
            for name in self.awaiting:
                given = arguments.by_name(self.core, observation)[name] if self.core else observation
                example = Spec._of_value(given, "the observation").convert(given)
                if batched and not (example.ndim and len(example)):
                    raise InputError("The first batch fixes the observations' shape, so it cannot be empty.")
                example = example[0, ...] if batched else example
                self.stages[name].check_example(example)
                signals[name] = Signal.of_dtype(example.shape, example.dtype)
            if signals:
                self.fit(signals)
            return super().caller_for(observation, batched)

    def replace_core(self, core: Model) -> None:
        """If this fails, the old model stays."""
        with self.lock:
            assert self.core is not None
            _require_same_specs(self.core, core)
            if not self.awaiting:
                self.replace_model(_compose(core, self.stages))
            self.core, self._reference = core, None

    def adopt(self, other: StagedRunner) -> None:
        """Take another's model, and its preprocessing if that is built."""
        with other.lock:
            core, stages, choice = other.core, other.stages, other.choice
            model = None if other.awaiting else other.model
        assert core is not None
        if model is None or (self.stages and not stages):
            self.replace_core(core)
            return
        with self.lock:
            _require_same_specs(self.known, core if self.awaiting else model)
            if other.settings == self.settings or not model.graph:
                # With its converted form, so that a worker on a light engine still needs no TensorFlow.
                self._use(model, choice, None)
            else:
                self.replace_model(model)
            self.core, self.stages = core, stages


def _compose(core: Model | None, stages: Mapping[str, Stage]) -> Model:
    for name, stage in stages.items():
        from graphrt.preprocessing.composing import put_in_front

        assert stage.model is not None
        core = put_in_front(stage.model, core, name, stage.sets_range) if core else stage.model
    assert core is not None
    return core


def _require_same_specs(old: Model, new: Model) -> None:
    if new.describe() != old.describe():
        raise ModelError(
            f"Expected the new model to map {old.describe()}, as this one does; found {new.describe()}. "
            "Load it as a new encoder."
        )
