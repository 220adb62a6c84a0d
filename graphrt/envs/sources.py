"""What an encoder's input can take in wrap(inputs=...), besides the observation and its members."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class LastAction:
    """The action that led to this observation; zeros at reset. A Discrete one is one-hot if that fits."""


@dataclass(frozen=True)
class LastReward:
    """The reward that came with this observation; zero at reset."""


@dataclass(frozen=True)
class Info:
    """`info[key]`, which has this shape; zeros at reset if the env gives none then."""

    key: str
    shape: tuple[int, ...] = ()


@dataclass(frozen=True)
class Output:
    """One of another encoder's named outputs."""

    encoder: object
    name: str


@dataclass(frozen=True)
class Previous:
    """What `source` was one step ago. An encoder that takes it has no turn at reset, and gives zeros then."""

    source: object
