"""Compares an engine with the Session. A trial can only refuse an engine; what it gives is never a result."""

from __future__ import annotations

import numpy as np

from graphrt.errors import InputError, ModelError
from graphrt.model.engines.base import Engine
from graphrt.model.model import Model
from graphrt.model.noise import Noise
from graphrt.spec import probe_values

TOLERANCE = 1e-4  # Of the largest value in each result.
# Factor and offset for values from 0 to 1. The tiny ones find an epsilon that a converter has changed.
_SCALES = [(1, 0), (1, 0), (2, -1), (255, 0), (10, -5), (1e-2, 0), (1e-4, 0), (1e-7, 0), (0, 0)]


def example(model: Model, count: int) -> list[np.ndarray]:
    """Values for a model's feeds."""
    inputs = [probe_values(port.spec, count, model.trial_size) for port in model.inputs.values()]
    return inputs + model.first_state(count)


def require_agreement(reference: Engine, other: Engine) -> None:
    """Over single rows and a batch, inputs of many scales and, with state, a second step."""
    model, noise = reference.model, Noise()
    values = example(model, len(_SCALES))
    for value in values[: len(model.inputs)]:
        if value.dtype.kind == "f":
            for row, (factor, offset) in enumerate(_SCALES):
                value[row] = value[row] * factor + offset
    for _ in range(2 if model.state else 1):
        expected = reference.rows(values, noise)
        try:
            singly = [other.rows([value[[row]] for value in values], noise) for row in range(len(_SCALES))]
            found = other.rows(values, noise) + [np.concatenate(rows) for rows in zip(*singly, strict=True)]
        except InputError as error:
            raise ModelError(str(error)) from error
        difference = max(map(_difference, expected * 2, found))
        if not difference <= TOLERANCE:
            raise ModelError(
                f"on trial observations its latents differ from the Session's by {difference:.2g} of their "
                f"size, and {TOLERANCE:g} is allowed"
            )
        values[len(model.inputs) :] = expected[len(model.outputs) :]


def _difference(expected: np.ndarray, found: np.ndarray) -> float:
    if found.shape != expected.shape or found.dtype != expected.dtype:
        return np.inf
    worst = 0.0
    for wanted, given in zip(*(rows.astype(float).reshape(len(rows), -1) for rows in (expected, found)), strict=True):
        finite = np.isfinite(wanted)
        if not np.array_equal(wanted[~finite], given[~finite], equal_nan=True) or not np.isfinite(given[finite]).all():
            return np.inf
        size = np.abs(wanted[finite]).max(initial=1e-3)
        worst = max(worst, np.abs(wanted[finite] - given[finite]).max(initial=0) / size)
    return worst
