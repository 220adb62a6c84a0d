"""Picks the engine: the one that was asked for, or the fastest of those that give the Session's numbers."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from dataclasses import replace

from graphrt.errors import GraphrtError, ModelError
from graphrt.model.engines import trials
from graphrt.model.engines.base import Engine
from graphrt.model.engines.starting import ENGINES, TITLES, Choice, Pair, Settings, start_engine
from graphrt.model.engines.timing import seconds_per_call
from graphrt.model.model import Model
from graphrt.model.noise import Noise

_BATCH = 32
_WORTH_A_SECOND_ENGINE = 0.97


def choose(model: Model, settings: Settings) -> tuple[Choice, Engine]:
    """The engine is warmed up, and its model has the converted forms that it needs."""
    if not model.graph:
        (name,) = model.converted
        engine = start_engine(name, model, settings)
        engine.rows(trials.example(model, 1), Noise())
        return Choice(name, "The file is in its format."), engine
    session = start_engine("session", model, settings)
    session.rows(trials.example(model, 1), Noise())
    if settings.engine == "session":
        return Choice("session", "It is the default."), session
    if settings.device != "cpu":
        return Choice("session", "It is the only engine that runs on a GPU."), session
    if settings.engine == "auto":
        return _fastest(session, settings)
    try:
        engine = converted(settings.engine, session, settings)
    except GraphrtError as error:
        raise ModelError(
            f"engine={settings.engine!r} cannot be used: {error}\nUse engine='session' or 'auto'."
        ) from error
    finally:
        session.close()
    return Choice(settings.engine, "It was asked for, and agrees with the Session."), engine


def converted(name: str, session: Engine, settings: Settings) -> Engine:
    """The Session's model on another engine. Raises an error whose text is only the reason."""
    form = importlib.import_module(f"graphrt.model.engines.{name}_conversion").convert(session.model)
    engine = start_engine(name, replace(session.model, converted={name: form}), settings)
    trials.require_agreement(session, engine)
    return engine


def _fastest(session: Engine, settings: Settings) -> tuple[Choice, Engine]:
    running, reasons = {"session": session}, []
    for name in list(ENGINES)[1:]:
        try:
            running[name] = converted(name, session, settings)
        except GraphrtError as error:
            reasons.append(f"{TITLES[name]} cannot be used: {error}")
    if len(running) == 1:
        return Choice("session", "\n".join(reasons)), session
    singly, batched = (_times(running, count) for count in (1, _BATCH))
    name, for_batches = (min(times, key=times.__getitem__) for times in (singly, batched))
    if batched[for_batches] > _WORTH_A_SECOND_ENGINE * batched[name]:
        for_batches = name
    reason = f"One observation took {_listed(singly)}. A batch of {_BATCH} took {_listed(batched)}."
    for unused in running.keys() - {name, for_batches}:
        running[unused].close()
    if for_batches == name:
        return Choice(name, "\n".join([reason, *reasons])), running[name]
    pair = Pair(running[name], running[for_batches])
    pair.model = replace(pair.model, converted={**pair.model.converted, **running[for_batches].model.converted})
    return Choice(name, "\n".join([f"{reason} Batches run on {TITLES[for_batches]}.", *reasons]), for_batches), pair


def timed_call(engine: Engine, count: int) -> Callable[[], object]:
    """The call that a user's observations, this many at a time, would make."""
    values = trials.example(engine.model, count)
    if count == 1 and engine.model.is_plain:
        return functools.partial(engine.one, values[0][0, ...], Noise())
    return functools.partial(engine.rows, values, Noise())


def _times(running: dict[str, Engine], count: int) -> dict[str, float]:
    return dict(zip(running, seconds_per_call([timed_call(engine, count) for engine in running.values()]), strict=True))


def _listed(times: dict[str, float]) -> str:
    return ", ".join(f"{seconds * 1e6:,.1f} µs on {TITLES[name]}" for name, seconds in times.items())
