"""Maps an encoder over a Ray Data set."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from graphrt.errors import InputError
from graphrt.preprocessing.function import Function, runner_of

Columns = str | Mapping[str, str]


class EncodeBatches:
    """Ray makes one in each actor, so the encoder is started once for many batches."""

    def __init__(self, encoder: Function, columns: Columns, latent_column: str) -> None:
        self._encoder, self._columns, self._latent_column = encoder, columns, latent_column
        encoder.seed(None)  # Or every actor would repeat the same noise.

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if isinstance(self._columns, str):
            latents = self._encoder.batch(_column(batch, self._columns))
        else:
            latents = self._encoder.batch({name: _column(batch, column) for name, column in self._columns.items()})
        if isinstance(latents, dict):
            return batch | {f"{self._latent_column}_{name}": rows for name, rows in latents.items()}
        return batch | {self._latent_column: latents}


def _column(batch: Mapping[str, np.ndarray], name: str) -> np.ndarray:
    if name not in batch:
        raise InputError(f"The data set has no column {name!r}. Its columns are: {', '.join(batch)}.")
    return np.stack(list(batch[name])) if batch[name].dtype == object else batch[name]


def map_dataset(encoder: Function, dataset: Any, columns: Columns, latent_column: str, options: dict[str, Any]) -> Any:
    if runner_of(encoder).known.state:
        raise InputError(
            "This encoder carries state, and a data set's rows come in no episode's order. Load it with state=[], "
            "or run whole episodes through it on Ray actors."
        )
    ray_data = sys.modules.get("ray.data")
    if ray_data is None or not isinstance(dataset, ray_data.Dataset):
        raise InputError(
            f"Expected a ray.data.Dataset, found {type(dataset).__name__}. For an array, use batch(). "
            "For Ray, run: pip install 'graphrt[ray]'"
        )
    if not options.keys() & {"compute", "concurrency"}:
        options = {**options, "compute": ray_data.ActorPoolStrategy(min_size=1)}
    arguments = {"batch_size": 256, **options, "batch_format": "numpy"}
    return dataset.map_batches(EncodeBatches, fn_constructor_args=(encoder, columns, latent_column), **arguments)
