"""What an encoder needs of a Runtime to be cut from its graph and follow its weights."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import tensorflow as tf


class Follower(Protocol):
    def weights_changed(self) -> None: ...

    def catch_up(self) -> None: ...


@dataclass
class Followed:
    graph: tf.Graph
    inputs: dict[str, str]
    outputs: dict[str, str]  # By entry point, or "entry point/key".
    read: Callable[[Iterable[str]], dict[str, np.ndarray]]  # Those of the names that are variables.
    followers: weakref.WeakSet[Follower] = field(default_factory=weakref.WeakSet)

    def add(self, follower: Follower) -> None:
        self.followers.add(follower)

    def announce_change(self) -> None:
        for follower in list(self.followers):
            follower.weights_changed()

    def hand_over(self) -> None:
        """Before the Runtime closes."""
        for follower in list(self.followers):
            follower.catch_up()
