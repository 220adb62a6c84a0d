"""The public members that an Encoder and a Preprocessor have in common."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from graphrt.errors import ModelError
from graphrt.model.model import Decision, Port
from graphrt.model.noise import Noise
from graphrt.preprocessing.staged_runner import StagedRunner
from graphrt.spec import Spec

if TYPE_CHECKING:
    import tensorflow as tf

Self = TypeVar("Self", bound="Function")


class Function:
    """Safe to share between threads."""

    def __init__(self, runner: StagedRunner) -> None:
        self._runner = runner

    def __call__(self, observation: object) -> Any:
        """The result for one observation, as a new array. Named inputs and outputs come in a dict."""
        runner = self._runner
        return (runner.caller or runner.caller_for(observation, False)).one(observation, runner.noise)

    def batch(self, observations: object) -> Any:
        """The results for any number of observations, stacked along the first axis, as a new array."""
        runner = self._runner
        return (runner.caller or runner.caller_for(observations, True)).batch(observations, runner.noise)

    @property
    def input_spec(self) -> Spec | dict[str, Spec]:
        """The shape and dtype of one observation; by name if the inputs have names."""
        return _specs(self._runner.model.inputs, self._runner.model.takes_dict)

    @property
    def output_spec(self) -> Spec | dict[str, Spec]:
        """The shape and dtype of one result; by name if the outputs have names."""
        return _specs(self._runner.known.outputs, self._runner.known.gives_dict)

    @property
    def sampled(self) -> bool:
        """Whether the same observation gives different results."""
        return self._is_known and self._runner.known.sampled

    @property
    def decisions(self) -> tuple[Decision, ...]:
        """What loading had to settle, each either proved from the graph or told by you."""
        return self._runner.known.decisions if self._is_known else ()

    @property
    def _is_known(self) -> bool:
        return self._runner.core is not None or not self._runner.awaiting

    @property
    def engine(self) -> str:
        """The engine in use for single observations: "session", "litert" or "onnx"."""
        return self._runner.choice.name

    @property
    def engine_reason(self) -> str:
        """Why that engine is in use."""
        return self._runner.choice.reason

    @property
    def graph(self) -> tf.Graph:
        """The finalized tf.Graph. Under another engine, that of the Session which it was checked against."""
        runner = self._runner
        return runner.session(runner.known if runner.awaiting else None).graph  # type: ignore[attr-defined]

    def seed(self, seed: int | None) -> None:
        """Restart the noise of a sampled output. Wrapped envs have their own, which reset(seed=) restarts."""
        if seed is not None and self._is_known and not self._runner.known.seedable:
            raise ModelError(
                "This model draws random numbers inside a loop, or with an op that has no stateless "
                "form, so it cannot be seeded. Choose an output before the sampling, such as the mean."
            )
        self._runner.noise = Noise(seed)

    def close(self) -> None:
        self._runner.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __copy__(self: Self) -> Self:
        return copy.deepcopy(self)


def runner_of(function: Function) -> StagedRunner:
    """For graphrt's own wrappers and commands."""
    return function._runner


def _specs(ports: Mapping[str, Port], named: bool) -> Spec | dict[str, Spec]:
    return {name: port.spec for name, port in ports.items()} if named else next(iter(ports.values())).spec
