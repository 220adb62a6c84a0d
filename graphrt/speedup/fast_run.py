"""Session.run, with what is the same in every call prepared once."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import NamedTuple

import tensorflow.compat.v1 as tf

from graphrt._tf import direct_run, tiny_calls
from graphrt._tf.denormals import flushing
from graphrt._tf.listener import Function, this_thread
from graphrt.speedup import call_keys, scheduling
from graphrt.speedup.healing import recycling
from graphrt.speedup.healing.loops import LoopFinder
from graphrt.speedup.prepared import PreparedRun
from graphrt.speedup.resolved_run import NOT_SERVED, Feeds, ResolvedRun, resolve
from graphrt.speedup.state import STATE, SessionState, graph_state, state_of

MOST_PLANS = 512  # For each Session.
_NO_FEEDS: Feeds = {}


class Plan(NamedTuple):
    resolved: ResolvedRun | None  # None until the second sighting, or for good if only stock can serve it.
    prepared: PreparedRun | None
    settled: bool
    keep_alive: object


class FastRun:
    def __init__(self) -> None:
        self.loops: LoopFinder | None = None  # While healing is on.
        self._restrictions = 0
        self._extending = threading.RLock()

    def wrap_run(self, stock_run: Function) -> Function:
        key_of, real_version, this_thread_id = call_keys.key_of, direct_run.real_version, threading.get_ident

        def run(session: tf.Session, fetches: object, feed_dict: object, options: object, metadata: object) -> object:
            state = session.__dict__.get(STATE) or state_of(session)
            backend, shared = state.backend, state.shared
            shared.runs += 1
            if state.thread != this_thread_id():
                state.thread = 0
            feeds = _NO_FEEDS if feed_dict is None else feed_dict
            if options is not None or metadata is not None or not isinstance(feeds, dict):
                state.has_run, backend.usage = True, None
                return stock_run(session, fetches, feed_dict, options, metadata)
            if backend.restrictions != self._restrictions:
                backend.restrictions = self._restrictions
                backend.plans.clear()
            key = (key_of(fetches), *map(key_of, feeds))
            plan = backend.plans.get(key)
            is_current = shared.healer or backend.version == real_version(state.graph)
            if plan and plan.resolved and plan.prepared and is_current:
                arrays = plan.resolved.arrays(feeds)
                if arrays is not None:
                    return plan.resolved.pack(plan.prepared.run(session, arrays))
            stock = functools.partial(stock_run, session, fetches, feed_dict)
            return stock() if direct_run.is_closed(session) else self._plan(session, state, key, fetches, feeds, stock)

        return run

    def _plan(
        self, session: tf.Session, state: SessionState, key: object, fetches: object, feeds: Feeds,
        stock: Callable[[], object],
    ) -> object:
        is_followed = self.loops is not None and recycling.is_followed(session, state)
        state.has_run, plan = True, state.backend.plans.get(key)
        is_needed = is_followed or state.shared.healer or (plan and not plan.settled)
        resolved = resolve(state.graph, fetches, feeds) if is_needed else None

        def serve() -> object:
            backend, healer = state.backend, state.shared.healer
            newest = max(map(direct_run.op_number, resolved.ops)) if resolved else 0
            if healer and resolved and newest > state.shared.version:
                result = healer.run(session, state, resolved, feeds)
                return stock() if result is NOT_SERVED else result
            if newest > backend.version or (not healer and backend.version != direct_run.real_version(state.graph)):
                # The stock path hands new ops to the Session, and reports those that it cannot take.
                if not healer:
                    backend.plans.clear()
                return stock()
            plan = backend.plans.get(key)
            # With a healer, a plan that only stock can serve would hold ops that are about to be freed.
            if (plan is None or not plan.settled) and (resolved or not healer):
                prepared = None
                if resolved:
                    prepared = PreparedRun(session, resolved.feeds, resolved.tensors, resolved.targets)
                if len(backend.plans) >= MOST_PLANS:
                    backend.plans.clear()
                keep_alive = call_keys.snapshot(fetches), list(feeds)
                plan = backend.plans[key] = Plan(resolved, prepared, bool(is_needed), keep_alive)
            arrays = plan.resolved.arrays(feeds) if plan and plan.resolved else None
            if plan is None or plan.resolved is None or plan.prepared is None or arrays is None:
                return stock()
            return plan.resolved.pack(plan.prepared.run(session, arrays))

        if self.loops is not None and is_followed:
            return recycling.follow(session, state, resolved, serve, self.loops.report)
        return serve()

    def wrap_close(self, stock_close: Function) -> Function:
        """Forgets a closed Session's prepared runs, or keeps all for the next Session of a loop."""

        def close(session: tf.Session) -> None:
            state = vars(session).get(STATE)
            if state and state.has_run and not direct_run.is_closed(session):
                state.shared.closed_sessions += 1
                recycling.park(session, state)
            try:
                stock_close(session)
            finally:
                vars(session).pop(STATE, None)

        return close

    def wrap_extend(self, stock_extend: Function) -> Function:
        """Notes which ops each Session has been given."""

        def extend(session: tf.Session) -> None:
            if this_thread.housekeeping:
                stock_extend(session)
                return
            state = state_of(session)
            backend, shared = state.backend, state.shared
            if backend.usage and not backend.usage.runs_under_way:
                backend.usage = None  # Something other than Session.run is about to use it.
            state.has_run = True
            if backend.untouched:
                with self._extending:
                    if backend.untouched and not direct_run.is_closed(session):
                        backend.config = scheduling.tune_new_session(session)
                    backend.untouched = False
            version = direct_run.real_version(state.graph)  # Before, since another thread may be adding ops.
            stock_extend(session)
            if shared.healer:
                shared.healer.catch_up(session, state, version)
            backend.version, shared.version = max(backend.version, version), max(shared.version, version)

        return extend

    def wrap_make_callable(self, stock_make: Function) -> Function:
        """Keras's functions are callables already, and only lack the choice to run inline."""

        def make_real(session: tf.Session, options: direct_run.CallableOptions) -> object:
            names = [name.partition(":")[0] for name in (*options.fetch, *options.target)]
            if not options.HasField("run_options"):
                try:
                    ops = scheduling.ancestors(map(session.graph.get_operation_by_name, names))
                except (KeyError, ValueError):
                    ops = None
                if scheduling.may_run_inline(session, ops) and scheduling.is_small_and_dense(ops or ()):
                    options = type(options).FromString(options.SerializeToString())
                    options.run_options.inter_op_thread_pool = -1
                    made = stock_make(session, options)
                    made.graphrt_call = tiny_calls.run_inline if scheduling.is_tiny(ops or ()) else flushing
                    return made
            return stock_make(session, options)

        def make_callable(session: tf.Session, options: direct_run.CallableOptions) -> object:
            state = state_of(session)
            state.shared.runs += 1
            state.thread, state.has_run, state.backend.usage = 0, True, None
            healer = state.shared.healer
            return healer.make_callable(session, options, make_real) if healer else make_real(session, options)

        return make_callable

    def wrap_callable(self, stock: Function) -> Function:
        def call(prepared: object, *args: object, **kwargs: object) -> object:
            own = getattr(prepared, "graphrt_call", None)
            return own(stock, prepared, *args, **kwargs) if own else stock(prepared, *args, **kwargs)

        return call

    def wrap_restrict(self, stock: Function) -> Function:
        """Notes set_shape and its like, which can make a prepared run invalid without adding an op."""

        def restrict(*args: object, **kwargs: object) -> object:
            for argument in (*args, *kwargs.values()):
                op = direct_run.op_of(argument)
                # Building any layer restricts its own new tensors, which no plan can hold yet.
                if op is not None and direct_run.op_number(op) <= graph_state(op.graph).version:
                    self._restrictions += 1
            return stock(*args, **kwargs)

        return restrict
