"""Callback.validation_data, which stand-alone Keras filled in and tf.keras leaves as None."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf


def show_to_callbacks(model: Any, fit: dict[str, Any]) -> None:
    """It lists the inputs, then the targets, then their sample weights. `fit` holds the arguments of fit()."""
    given = fit.get("validation_data")
    if not fit.get("callbacks"):
        return
    if isinstance(given, tuple | list):
        x, y, weights = [*given, None][:3]
        share = 1.0
    elif given is None and fit.get("validation_split"):
        x, y, weights, share = fit.get("x"), fit.get("y"), fit.get("sample_weight"), fit["validation_split"]
    else:
        return
    inputs = _last_rows(x, model.input_names, share)
    targets, weights = (_last_rows(data, model.output_names, share) for data in (y, weights))
    columns = [np.asarray(array)[:, None] if array.ndim == 1 else array for array in inputs + targets]
    for callback in fit["callbacks"]:
        callback.validation_data = columns + (weights or [np.ones(array.shape[0]) for array in targets])


def _last_rows(data: Any, names: list[str] | None, share: float) -> list[Any]:
    if isinstance(data, dict):
        data = [data[name] for name in names or data if name in data]
    is_several = isinstance(data, list | tuple) and any(hasattr(item, "shape") for item in data[:1])
    arrays = [array for array in (data if is_several else [data]) if array is not None and not tf.is_tensor(array)]
    # Sparse matrices and HDF5Matrix stay as they are.
    arrays = [np.asarray(array) if hasattr(array, "iloc") or not hasattr(array, "shape") else array for array in arrays]
    return [array if share == 1 else array[int(array.shape[0] * (1 - share)):] for array in arrays if array.ndim]
