"""The checked arguments of wrap()."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from graphrt.errors import InputError

_MOST_STEPS = 4096


def require_count(name: str, value: Any, least: int) -> None:
    if not hasattr(value, "__index__") or value not in range(least, _MOST_STEPS + 1):
        raise InputError(f"Expected {name} to be a whole number from {least} to {_MOST_STEPS}, found {value!r}.")


@dataclass(frozen=True)
class Options:
    mode: str
    key: Any
    latent_key: str
    stack: int
    actions: int
    info: Sequence[str]
    inputs: Any = None

    def __post_init__(self) -> None:
        if self.mode not in ("append", "replace", "swap"):
            raise InputError(f"Expected mode to be 'append' or 'replace' or 'swap', found {self.mode!r}.")
        require_count("stack", self.stack, 1)
        require_count("actions", self.actions, 0)
        object.__setattr__(self, "info", (self.info,) if isinstance(self.info, str) else tuple(self.info))

    @property
    def remembers(self) -> bool:
        return self.stack > 1 or self.actions > 0 or bool(self.info)
