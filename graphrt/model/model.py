"""What an engine runs. Plain data: it pickles, and holding it doesn't import TensorFlow."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from graphrt.spec import Spec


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
    trial_size: int = 1  # A size that the input's open axes are known to accept.
    dtype_sets_range: bool = False  # Preprocessing treats uint8 and float alike only by accident, so no cast is made.
    output_bounds: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False, compare=False)
