"""Ways to run a FrozenModel, one file each. An engine's library is imported only when it is started."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from graphrt.errors import InputError
from graphrt.model.engines.base import Engine
from graphrt.model.model import FrozenModel

ENGINES = ("session", "litert")


@dataclass(frozen=True)
class Settings:
    engine: str = "session"
    device: str = "cpu"
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.engine not in (*ENGINES, "auto"):
            raise InputError(f"Expected engine to be 'session', 'litert' or 'auto', found {self.engine!r}.")
        if not re.fullmatch(r"cpu|gpu(:\d+)?", str(self.device)):
            raise InputError(f"Expected device to be 'cpu', 'gpu' or 'gpu:N', found {self.device!r}.")
        if self.engine == "litert" and self.device != "cpu":
            raise InputError(f"engine='litert' runs on the CPU, found device={self.device!r}. Leave one of them out.")
        if self.threads is not None and self.threads not in range(1, 1025):
            raise InputError(f"Expected threads to be from 1 to 1024, or None for every core; found {self.threads!r}.")


@dataclass(frozen=True)
class Choice:
    name: str
    reason: str
    converted: bytes = field(default=b"", repr=False)  # The model in the engine's own form.
    final: bool = True


def choose(model: FrozenModel, settings: Settings) -> tuple[Choice, Engine]:
    """The engine to use, checked against the Session and warmed up."""
    from graphrt.model.engines import choosing

    return choosing.choose(model, settings)


def start(model: FrozenModel, choice: Choice, settings: Settings) -> Engine:
    if choice.name == "session":
        return start_session(model, settings)
    from graphrt.model.engines.litert import LiteRtEngine

    return LiteRtEngine(model, choice.converted, settings.threads)


def start_session(model: FrozenModel, settings: Settings) -> Engine:
    from graphrt.model.engines.session import SessionEngine

    return SessionEngine(model, settings.device, settings.threads)
