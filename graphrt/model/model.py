"""The one type for a graph that can be called. Plain data: it pickles, and holding it doesn't import TensorFlow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from graphrt.spec import Spec

SOLE_INPUT, SOLE_OUTPUT = "observation", "latent"


@dataclass(frozen=True, eq=False)
class Port:
    """An input or an output. Its tensor has the batch axis first, and `spec` describes one row."""

    tensor: str
    spec: Spec
    bounds: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)
    dtype_sets_range: bool = False  # Preprocessing treats uint8 and float alike only by accident, so no cast is made.
    takes_pixels: bool = False  # Values from 0 to 255 are meant: the graph scales them, or the user said so.


@dataclass(frozen=True, eq=False)
class State:
    """What `output` gives in one call, `input` takes in the next. Both have the batch axis first."""

    input: str
    output: str
    first: np.ndarray  # One row.


class Decision(NamedTuple):
    """Something that loading or wrapping had to settle, and on what grounds."""

    basis: Literal["proved", "told"]
    text: str

    def __str__(self) -> str:
        return f"{self.basis}: {self.text}"


@dataclass(frozen=True, eq=False)
class Model:
    graph: bytes = field(repr=False)  # A GraphDef without variables. Empty if only a converted form was loaded.
    inputs: Mapping[str, Port]
    outputs: Mapping[str, Port]
    state: tuple[State, ...] = ()
    # The values of the graph's other placeholders. TensorFlow would copy them a dozen times as constants.
    weights: Mapping[str, np.ndarray] = field(default_factory=dict, repr=False)
    takes_dict: bool = False
    gives_dict: bool = False
    rows: int | None = None  # How many observations one run must get; None for any number.
    sampled: bool = False
    seedable: bool = True
    trial_size: int = 1  # A size that the inputs' open axes are known to accept.
    decisions: tuple[Decision, ...] = ()
    converted: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # By engine.

    def __deepcopy__(self, memo: dict[int, object]) -> Model:
        return self  # Nothing in it ever changes, so copies of an encoder share its weights.

    @property
    def is_plain(self) -> bool:
        """One array in, one array out, and nothing kept."""
        return not (self.takes_dict or self.gives_dict or self.state)

    @property
    def feeds(self) -> list[str]:
        """The tensors that an engine's run takes, in order."""
        return [port.tensor for port in self.inputs.values()] + [state.input for state in self.state]

    @property
    def fetches(self) -> list[str]:
        """The tensors that an engine's run gives, in order."""
        return [port.tensor for port in self.outputs.values()] + [state.output for state in self.state]

    def first_state(self, count: int) -> list[np.ndarray]:
        return [np.repeat(state.first[None], count, 0) for state in self.state]

    def describe(self) -> str:
        """Equal for two models if one can take the other's place."""
        kept = f", state {' '.join(str(state.first.shape) for state in self.state)}" if self.state else ""
        return f"{_specs(self.inputs, self.takes_dict)} -> {_specs(self.outputs, self.gives_dict)}{kept}"


def _specs(ports: Mapping[str, Port], named: bool) -> str:
    if not named:
        return str(next(iter(ports.values())).spec)
    return "{" + ", ".join(f"{name!r}: {port.spec}" for name, port in ports.items()) + "}"
