"""Session.run, with what is the same in every call prepared once."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from graphrt._tf import direct_run
from graphrt.speedup import request, scheduling, signatures
from graphrt.speedup.healing import NOT_HEALED, Healer
from graphrt.speedup.prepared import PreparedRun
from graphrt.speedup.state import STATE, SessionState, graph_state, state_of

MOST_SIGNATURES = 512  # For each Session.
_NO_FEEDS: dict[Any, Any] = {}


class Plan(NamedTuple):
    request: request.Request | None  # None until the second sighting, or for good if only stock can serve it.
    prepared: PreparedRun | None
    settled: bool
    keep_alive: Any


class Runner:
    def __init__(self) -> None:
        self.healer: Healer | None = None
        self._restrictions = 0
        self._first_extension = threading.RLock()

    def wrap_run(self, stock_run: Callable[..., Any]) -> Callable[..., Any]:
        key_of = signatures.key_of

        def run(
            session: Any, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
        ) -> Any:
            feeds = _NO_FEEDS if feed_dict is None else feed_dict
            if options is not None or run_metadata is not None or not isinstance(feeds, dict):
                return stock_run(session, fetches, feed_dict, options, run_metadata)
            state = session.__dict__.get(STATE) or state_of(session)
            if state.restrictions != self._restrictions:
                state.restrictions = self._restrictions
                state.plans.clear()
            if self.healer is None and state.version != state.graph.version:
                # The stock path hands new ops to the Session, and reports those that it cannot take.
                state.plans.clear()
                return stock_run(session, fetches, feed_dict)
            key = (key_of(fetches), *map(key_of, feeds))
            plan = state.plans.get(key)
            if plan is None or not plan.settled:
                if direct_run.is_closed(session):
                    return stock_run(session, fetches, feed_dict)
                resolved = request.resolve(state.graph, fetches, feeds) if plan or self.healer else None
                if self.healer and resolved and max(map(direct_run.op_number, resolved.ops)) > state.version:
                    result = self.healer.run(session, state, resolved, feeds)
                    return stock_run(session, fetches, feed_dict) if result is NOT_HEALED else result
                prepared = (
                    PreparedRun(session, resolved.feeds, resolved.tensors, resolved.targets) if resolved else None
                )
                plan = Plan(resolved, prepared, bool(plan or resolved), (signatures.snapshot(fetches), list(feeds)))
                _remember(state, key, plan)
            resolved, prepared = plan[:2]
            arrays = None if resolved is None else resolved.arrays(feeds)
            if arrays is None:
                return stock_run(session, fetches, feed_dict)
            return resolved.pack(prepared.run(session, arrays))  # type: ignore[union-attr]

        return run

    def wrap_close(self, stock_close: Callable[..., Any]) -> Callable[..., Any]:
        def close(session: Any) -> None:
            try:
                stock_close(session)
            finally:
                vars(session).pop(STATE, None)

        return close

    def wrap_extend(self, stock_extend: Callable[..., Any]) -> Callable[..., Any]:
        def extend(session: Any) -> None:
            state = state_of(session)
            if state.untouched:
                with self._first_extension:
                    if state.untouched and not direct_run.is_closed(session):
                        scheduling.tune_new_session(session)
                    state.untouched = False
            version = state.graph.version  # Before, since another thread may be adding ops.
            stock_extend(session)
            state.extended_to(version)

        return extend

    def wrap_make_callable(self, stock_make: Callable[..., Any]) -> Callable[..., Any]:
        """Keras's functions are callables already, and only lack the choice to run inline."""

        def make_callable(session: Any, options: Any) -> Any:
            names = [name.partition(":")[0] for name in (*options.fetch, *options.target)]
            if not options.HasField("run_options"):
                try:
                    ops = scheduling.ancestors(map(session.graph.get_operation_by_name, names))
                except (KeyError, ValueError):
                    ops = None
                if scheduling.may_run_inline(session, ops) and scheduling.is_small_and_dense(ops or ()):
                    options = type(options).FromString(options.SerializeToString())
                    options.run_options.inter_op_thread_pool = -1
            return stock_make(session, options)

        return make_callable

    def wrap_restrict(self, stock: Callable[..., Any]) -> Callable[..., Any]:
        """set_shape and its like can make a call invalid without adding an op."""

        def restrict(*args: Any, **kwargs: Any) -> Any:
            for argument in (*args, *kwargs.values()):
                op = argument.op if tf.is_symbolic_tensor(argument) else argument
                # Building any layer restricts its own new tensors, which no plan can hold yet.
                if isinstance(op, tf.Operation) and direct_run.op_number(op) <= graph_state(op.graph).version:
                    self._restrictions += 1
            return stock(*args, **kwargs)

        return restrict


def _remember(state: SessionState, key: Any, plan: Plan) -> None:
    if len(state.plans) >= MOST_SIGNATURES:
        state.plans.clear()
    state.plans[key] = plan
