"""Heals a new Session per step: it takes over the closed one, with the plans that TensorFlow made for it.

That is the same only if nothing of the old one can be seen. So it must hold no state but variables, and the new one's
first run must overwrite them all without reading any, as a restore does.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import tensorflow.compat.v1 as tf

from graphrt._frames import user_line
from graphrt._tf import direct_run
from graphrt.speedup.healing import op_types
from graphrt.speedup.healing.report import NEW_SESSION, Report
from graphrt.speedup.resolved_run import ResolvedRun
from graphrt.speedup.state import Backend, SessionState

SESSIONS_BEFORE_HEALING = 3
_BRIEF_USE = 200  # After more runs than this, a Session's set-up hardly counts, and its memory is better freed.


@dataclass
class Usage:
    first_run: int
    process: int = field(default_factory=os.getpid)
    variables: set[tf.Operation] = field(default_factory=set)
    examined: set[tf.Operation] = field(default_factory=set)
    runs_under_way: int = 0
    is_first_run: bool = True


class Parked(NamedTuple):
    holder: tf.Session
    backend: Backend
    config: tf.ConfigProto


def is_followed(session: tf.Session, state: SessionState) -> bool:
    if not state.has_run and state.shared.closed_sessions >= SESSIONS_BEFORE_HEALING and not session.sess_str:
        state.backend.usage = Usage(state.shared.runs)
    return state.backend.usage is not None


def _ancestors(roots: Iterable[tf.Operation], skipped: Iterable[tf.Operation] = ()) -> set[tf.Operation]:
    found, pending = set(), list(roots)
    while pending:
        op = pending.pop()
        if op not in found and op not in skipped:
            found.add(op)
            pending += [tensor.op for tensor in op.inputs]
            pending += op.control_inputs
    return found


def _is_seeded(op: tf.Operation) -> bool:
    return op.type in op_types.RANDOM and bool(op.get_attr("seed") or op.get_attr("seed2"))


def _overwrites_unread(resolved: ResolvedRun, variables: set[tf.Operation]) -> bool:
    overwritten = set()
    for op in _ancestors(resolved.fetched_ops):
        if op.type.endswith(("Switch", "SaveV2")) or _is_seeded(op) or not op_types.keeps_only_variables(op.type):
            return False
        for index, tensor in enumerate(op.inputs):
            if tensor.op.type in op_types.VARIABLES:
                if index or op.type not in op_types.OVERWRITES:
                    return False
                overwritten.add(tensor.op)
    is_cut_short = not all(tensor.op.type.startswith(("Placeholder", "Const")) for tensor in resolved.feeds)
    return variables <= overwritten and not is_cut_short


def follow(
    session: tf.Session, state: SessionState, resolved: ResolvedRun | None, serve: Callable[[], object], report: Report
) -> object:
    """Serves a run, on the parked Session if this is the first, and notes what it leaves behind."""
    usage = state.backend.usage
    if resolved is None or usage is None:
        state.backend.usage = None
        return serve()
    is_first, usage.is_first_run = usage.is_first_run, False
    parked = _take_parked(session, state, resolved) if is_first else None
    if parked is None:
        return _serve_and_note(state, resolved, serve)
    fresh, state.backend, state.spare = state.backend, parked.backend, parked.holder
    direct_run.swap_insides(session, parked.holder)
    has_variables = bool(parked.backend.usage and parked.backend.usage.variables)
    try:
        result = _serve_and_note(state, resolved, serve)
    except BaseException as error:
        if not has_variables:
            raise
        # The old values may still be there. This run has no effect but on variables, so it can be made again.
        direct_run.swap_insides(session, parked.holder)
        state.backend, state.spare = fresh, None
        if not isinstance(error, Exception):
            raise
    else:
        report.note_built(user_line(), NEW_SESSION)
        report.note_healed([user_line()])
        return result
    return _serve_and_note(state, resolved, serve)


def _take_parked(session: tf.Session, state: SessionState, resolved: ResolvedRun) -> Parked | None:
    parked = vars(state.shared).pop("parked", None)  # In one step, since two threads may try.
    if parked is None:
        return None
    usage = parked.backend.usage
    if usage and usage.process != os.getpid():
        direct_run.abandon(parked.holder)
        return None
    if usage is None or parked.config != direct_run.config_of(session):
        return None
    if usage.variables and not _overwrites_unread(resolved, usage.variables):
        return None
    usage.first_run = state.shared.runs
    return parked


def _serve_and_note(state: SessionState, resolved: ResolvedRun, serve: Callable[[], object]) -> object:
    backend, usage = state.backend, state.backend.usage
    if usage is None:
        return serve()
    usage.runs_under_way += 1
    try:
        return serve()
    finally:
        for op in _ancestors(resolved.fetched_ops, usage.examined):
            is_given = direct_run.op_number(op) <= backend.version
            if is_given:
                usage.examined.add(op)
            if op.type in op_types.VARIABLES:
                usage.variables.add(op)
            if (is_given and _is_seeded(op)) or not op_types.keeps_only_variables(op.type):
                backend.usage = None
        usage.runs_under_way -= 1


def park(session: tf.Session, state: SessionState) -> None:
    """Leaves the closing Session with unused insides to close, if its own can serve the next."""
    usage = state.backend.usage
    if usage and not usage.runs_under_way and state.shared.runs - usage.first_run < _BRIEF_USE and not state.drawn:
        holder = state.spare or direct_run.unused_copy(session)
        direct_run.swap_insides(session, holder)
        state.shared.parked = Parked(holder, state.backend, direct_run.copy_of_config(session))
