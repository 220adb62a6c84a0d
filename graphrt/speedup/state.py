"""What is remembered about a Session and about a graph. Each keeps its own, so both go together."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

STATE = "_graphrt_state"


@dataclass
class GraphState:
    version: int = 0  # The last op that any of the user's Sessions has been given.
    templates: dict[Any, Any] = field(default_factory=dict)  # By host: those that need no particular Session.
    hosts: dict[Any, Any] = field(default_factory=dict)  # The Sessions that run them.
    explicit_seeds: set[tuple[int, int]] = field(default_factory=set)
    drawn: dict[int, object] = field(default_factory=dict)  # Seeded random ops, and the new Session that asked first.
    constant_bytes: int = 0
    counted_to: int = 0  # The last op whose constants are in that sum.
    warned_of_size: bool = False


@dataclass
class SessionState:
    graph: tf.Graph
    version: int = 0  # The last op that this Session has been given.
    identity: object = field(default_factory=object)
    untouched: bool = True
    is_host: bool = False
    restrictions: int = 0
    plans: dict[Any, Any] = field(default_factory=dict)
    templates: dict[Any, Any] = field(default_factory=dict)

    def extended_to(self, version: int) -> None:
        self.version = max(self.version, version)
        if not self.is_host:
            shared = graph_state(self.graph)
            shared.version = max(shared.version, version)


def state_of(session: Any) -> SessionState:
    return vars(session).get(STATE) or vars(session).setdefault(STATE, SessionState(session.graph))


def graph_state(graph: tf.Graph) -> GraphState:
    if not hasattr(graph, STATE):
        setattr(graph, STATE, GraphState())
    return getattr(graph, STATE)
