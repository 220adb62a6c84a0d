"""Checks a lighter engine against the Session, and times the two."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

import numpy as np

from graphrt.errors import GraphrtError, ModelError
from graphrt.model.engines import Choice, Settings, start_session
from graphrt.model.engines.base import Engine
from graphrt.model.model import FrozenModel
from graphrt.model.noise import Noise
from graphrt.spec import probe_values

TOLERANCE = 1e-4  # Of the largest value in each latent.


def choose(model: FrozenModel, settings: Settings) -> tuple[Choice, Engine]:
    session = start_session(model, settings)
    example = probe_values(model.input_spec, 1, model.trial_size)[0, ...]
    session.one(example, Noise())
    if settings.engine == "session":
        return Choice("session", "It is the default."), session
    if settings.device != "cpu":
        return Choice("session", "It is the only engine that runs on a GPU."), session
    try:
        converted, lite = _checked_litert(model, settings, session)
    except GraphrtError as error:
        if settings.engine == "auto":
            return Choice("session", f"LiteRT cannot be used: {error}"), session
        session.close()
        raise ModelError(f"engine='litert' cannot be used: {error}\nUse engine='session' or 'auto'.") from error
    reason = "It was asked for, and agrees with the Session."
    if settings.engine == "auto":
        noise = Noise()
        times = seconds_per_call([lambda: session.one(example, noise), lambda: lite.one(example, noise)])
        reason = "One observation took {:.1f} µs on the Session and {:.1f} µs on LiteRT.".format(
            *np.multiply(times, 1e6)
        )
        if times[0] <= times[1]:
            lite.close()
            return Choice("session", reason), session
    session.close()
    return Choice("litert", reason, converted), lite


def _checked_litert(model: FrozenModel, settings: Settings, session: Engine) -> tuple[bytes, Engine]:
    from graphrt.model.engines import litert, litert_conversion

    litert.interpreter_class()
    converted = litert_conversion.convert(model)
    engine = litert.LiteRtEngine(model, converted, settings.threads)
    difference = largest_difference(session, engine)
    if not difference <= TOLERANCE:
        raise ModelError(
            f"on trial observations its latents differ from the Session's by {difference:.2g} of their "
            f"size, and {TOLERANCE:g} is allowed"
        )
    return converted, engine


def largest_difference(reference: Engine, other: Engine) -> float:
    """Relative to each latent's largest value, over single calls and a batch, and over inputs of several scales."""
    model, noise = reference.model, Noise()
    trials = probe_values(model.input_spec, 6, model.trial_size)
    if trials.dtype.kind == "f":
        trials[1], trials[2], trials[3] = trials[1] * 2 - 1, trials[2] * 255, trials[3] * 10 - 5
    expected = reference.batch(trials, noise).astype(float)
    worst = 0.0
    for found in (other.batch(trials, noise), np.array([other.one(trial, noise) for trial in trials])):
        if found.shape != expected.shape or found.dtype != model.output_spec.dtype:
            return np.inf
        for wanted, given in zip(expected.reshape(len(trials), -1), found.reshape(len(trials), -1), strict=True):
            finite = np.isfinite(wanted)
            if (
                not np.array_equal(wanted[~finite], given[~finite], equal_nan=True)
                or not np.isfinite(given[finite]).all()
            ):
                return np.inf
            size = np.abs(wanted[finite]).max(initial=1e-3)
            worst = max(worst, np.abs(wanted[finite] - given[finite]).max(initial=0) / size)
    return worst


def seconds_per_call(
    calls: Sequence[Callable[[], object]], rounds: int = 7, seconds_per_turn: float = 0.005
) -> list[float]:
    """The median over rounds in which the calls take turns, so that a busy machine slows all alike."""

    def turn(call: Callable[[], object], count: int) -> float:
        began = time.perf_counter()
        for _ in range(count):
            call()
        return (time.perf_counter() - began) / count

    counts = [max(1, int(seconds_per_turn / min(turn(call, 1) for _ in range(3)))) for call in calls]
    turns = [[turn(call, count) for call, count in zip(calls, counts, strict=True)] for _ in range(rounds)]
    return np.median(turns, axis=0).tolist()
