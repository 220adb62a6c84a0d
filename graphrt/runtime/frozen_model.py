"""What an engine runs. Plain data: it pickles, and holding it doesn't import TensorFlow."""

from __future__ import annotations

from dataclasses import dataclass, field

from graphrt.runtime.spec import Spec


@dataclass(frozen=True)
class FrozenModel:
    graph: bytes = field(repr=False)  # A serialized GraphDef without variables.
    input: str
    output: str
    input_spec: Spec  # Of one observation.
    output_spec: Spec  # Of one latent.
    rows: int | None = None  # How many observations one run must get; None for any number.
    input_has_batch_axis: bool = True
    output_has_batch_axis: bool = True
    sampled: bool = False
    seedable: bool = True
