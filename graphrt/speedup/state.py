"""What is remembered about a Session and about a graph. Each keeps its own, so both go together."""

from __future__ import annotations

import itertools
import threading
import weakref
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from graphrt._tf import direct_run

if TYPE_CHECKING:
    import tensorflow.compat.v1 as tf

    from graphrt._frames import SourceLine
    from graphrt._tf.deferred.blueprint import Draw
    from graphrt._tf.tiny_calls import Call
    from graphrt.speedup.fast_run import Plan
    from graphrt.speedup.healing.healer import Healer
    from graphrt.speedup.healing.recycling import Parked, Usage
    from graphrt.speedup.prepared import PreparedRun

STATE = "_graphrt_state"
_serial_numbers = itertools.count()


@dataclass
class GraphState:
    version: int = 0  # The last real op that any Session has been given.
    runs: int = 0
    builders: dict[SourceLine, tuple[int, int]] = field(default_factory=dict)  # Each line's last run, and its steps.
    healer: Healer | None = None  # Once a line has been seen to loop.
    sessions: weakref.WeakValueDictionary[int, SessionState] = field(default_factory=weakref.WeakValueDictionary)
    closed_sessions: int = 0
    parked: Parked | None = None


@dataclass
class Backend:
    """What belongs to the Session inside TensorFlow, and goes along if another Python Session takes that over."""

    config: tf.ConfigProto
    version: int = 0  # The last real op that it has been given.
    untouched: bool = True
    restrictions: int = 0
    plans: dict[object, Plan] = field(default_factory=dict)
    prepared: weakref.WeakKeyDictionary[object, PreparedRun] = field(default_factory=weakref.WeakKeyDictionary)
    tiny_calls: dict[object, Call] = field(default_factory=dict)
    usage: Usage | None = None  # While it may yet be recycled.


@dataclass
class SessionState:
    graph: tf.Graph
    shared: GraphState
    backend: Backend
    serial: int = field(default_factory=lambda: next(_serial_numbers))
    thread: int = field(default_factory=threading.get_ident)  # Or 0, once another may be using it.
    has_run: bool = False
    drawn: dict[tf.Operation, Draw] = field(default_factory=dict)  # Real random ops that were run only by proxy.
    spare: tf.Session | None = None


def state_of(session: tf.Session) -> SessionState:
    if STATE not in vars(session):
        state = SessionState(session.graph, graph_state(session.graph), Backend(direct_run.config_of(session)))
        state.shared.sessions[state.serial] = state
        vars(session).setdefault(STATE, state)
    return vars(session)[STATE]


def graph_state(graph: tf.Graph) -> GraphState:
    if not hasattr(graph, STATE):
        setattr(graph, STATE, GraphState())
    return getattr(graph, STATE)
