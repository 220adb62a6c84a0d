"""Maps an encoder over a Ray Data set."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from graphrt.errors import InputError

if TYPE_CHECKING:
    from graphrt.loading.encoder import Encoder


class EncodeBatches:
    """Ray makes one in each actor, so the encoder is started once for many batches."""

    def __init__(self, encoder: Encoder, column: str, latent_column: str) -> None:
        self._encoder, self._column, self._latent_column = encoder, column, latent_column
        encoder.seed(None)  # Or every actor would repeat the same noise.

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if self._column not in batch:
            raise InputError(f"The data set has no column {self._column!r}. Its columns are: {', '.join(batch)}.")
        observations = batch[self._column]
        latents = self._encoder.batch(np.stack(list(observations)) if observations.dtype == object else observations)
        return {**batch, self._latent_column: latents}


def map_dataset(encoder: Encoder, dataset: Any, column: str, latent_column: str, options: dict[str, Any]) -> Any:
    ray_data = sys.modules.get("ray.data")
    if ray_data is None or not isinstance(dataset, ray_data.Dataset):
        raise InputError(
            f"Expected a ray.data.Dataset, found {type(dataset).__name__}. For an array, use batch(). "
            "For Ray, run: pip install 'graphrt[ray]'"
        )
    if not options.keys() & {"compute", "concurrency"}:
        options = {**options, "compute": ray_data.ActorPoolStrategy(min_size=1)}
    arguments = {"batch_size": 256, **options, "batch_format": "numpy"}
    return dataset.map_batches(EncodeBatches, fn_constructor_args=(encoder, column, latent_column), **arguments)
