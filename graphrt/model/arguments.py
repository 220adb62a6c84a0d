"""Checks what a caller passes against a model's inputs."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from graphrt.errors import InputError
from graphrt.model.model import Model, Port
from graphrt.spec import Spec


def by_name(model: Model, given: object) -> dict[str, object]:
    """Members that the model doesn't take are left aside, so a Dict observation can be passed whole."""
    if not model.takes_dict:
        return dict.fromkeys(model.inputs, given)
    if not isinstance(given, Mapping) or not all(name in given for name in model.inputs):
        found = f"the keys {list(given)}" if isinstance(given, Mapping) else f"a {type(given).__name__}"
        raise InputError(f"Expected a dict with the keys {list(model.inputs)}, found {found}.")
    return {name: given[name] for name in model.inputs}


def rows_of(model: Model, given: object, batched: bool) -> list[np.ndarray]:
    """One array for each input, batch axis first."""
    values = []
    for (name, value), port in zip(by_name(model, given).items(), model.inputs.values(), strict=True):
        spec = port.spec
        if not (type(value) is np.ndarray and value.dtype is spec.dtype and value.ndim >= batched) or (
            value.shape[batched:] != spec.shape
        ):
            title = f"the input {name!r}" if model.takes_dict else "the observation"
            value = checked(model, port, value, f"the batch for {title}" if batched else title, batched)
        values.append(value if batched else value[None])
    if len(values) > 1 and len({len(value) for value in values}) > 1:
        counts = ", ".join(f"{len(value)} for {name!r}" for name, value in zip(model.inputs, values, strict=True))
        raise InputError(f"Expected the same number of rows for each input, found {counts}.")
    return values


def checked(model: Model, port: Port, value: object, title: str, batched: bool) -> np.ndarray:
    spec = port.spec
    array = spec._as_array(value, title)
    if port.dtype_sets_range and isinstance(value, np.ndarray):
        same_scale = value.dtype.name == spec.dtype.name or value.dtype.kind == spec.dtype.kind == "f"
        if not same_scale:
            raise InputError(
                f"The preprocessing was built for {spec.dtype} observations, found {value.dtype}, whose "
                "values may be on another scale. Convert them, or make a second encoder for them."
            )
    if model.state and array.ndim == len(spec.shape) - 1 + batched >= batched and spec.shape[0] in (1, None):
        array = array[:, None] if batched else array[None]  # One step of a cell that was built on a time axis.
    if array.shape[batched:] == spec.shape and array.ndim >= batched:
        return array
    return (Spec((None, *spec.shape), spec.dtype) if batched else spec).convert(array, title)
