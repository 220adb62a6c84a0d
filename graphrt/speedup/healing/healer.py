"""Heals the loops of one graph: defers their ops, and finds the quickest exact way to run them."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt._frames import SourceLine, user_line
from graphrt._tf import direct_run
from graphrt._tf.deferred.backlog import Backlog
from graphrt._tf.deferred.importing import Importer
from graphrt._tf.deferred.op import is_deferred
from graphrt._tf.listener import Function
from graphrt.speedup.healing import draws, op_types, rounding
from graphrt.speedup.healing.aside import Aside
from graphrt.speedup.healing.report import IMPORT, Report
from graphrt.speedup.healing.structure import Structure
from graphrt.speedup.healing.template import Constants, Template
from graphrt.speedup.resolved_run import NOT_SERVED, Feeds, ResolvedRun, resolve
from graphrt.speedup.state import GraphState, SessionState, state_of

MOST_STRUCTURES = 256
_MOST_USES = 12  # An op that is run more often than this is no leak, and is quicker as a real one.
_STRANGERS_BEFORE_HEALING = 30  # Runs that are each of a new structure may be one pass over a model's parts.


@dataclass
class _Seen:
    constants: Constants
    template: Template | None = None
    is_judged: bool = False


class Healer:
    def __init__(self, graph: tf.Graph, shared: GraphState, report: Report) -> None:
        self._shared, self._report = shared, report
        self.backlog = Backlog(graph)
        self._importer, self._aside = Importer(self.backlog), Aside(self.backlog)
        self._seen: dict[object, _Seen] = {}
        self._strangers = 0
        self._has_healed = False
        self._step = shared.runs
        self._catching_up = threading.Lock()

    def _begin_building(self, line: SourceLine, what: str) -> None:
        if self._step != self._shared.runs:
            self._step = self._shared.runs
            self.backlog.begin_step()
        self._report.note_built(line, what)

    def create_op(self, line: SourceLine, op_type: str, *args: Any, **kwargs: Any) -> tf.Operation | None:
        self._begin_building(line, op_type)
        return None if op_types.obstacle(op_type) else self.backlog.create(line, op_type, *args, **kwargs)

    def import_graph_def(
        self, stock: Function, line: SourceLine | None, graph_def: tf.GraphDef,
        input_map: Mapping[str, tf.Tensor] | None = None, return_elements: Sequence[str] | None = None,
        name: str | None = None, producer_op_list: object = None, **options: object,
    ) -> object:
        if line and not options and isinstance(return_elements or [], list | tuple):
            self._begin_building(line, IMPORT)
            wanted = return_elements or []
            found = self._importer.defer(line, graph_def, input_map or {}, wanted, name, producer_op_list)
            if found is not None:
                if not found:  # It may never be run: such a program often goes on using its first copy.
                    self._report.note_healed([line])
                return None if return_elements is None else found
        self._importer.make_room(graph_def, name)
        return stock(graph_def, input_map, return_elements, name=name, producer_op_list=producer_op_list, **options)

    def run(self, session: tf.Session, state: SessionState, resolved: ResolvedRun, feeds: Feeds) -> object:
        """The result, or NOT_SERVED if the stock path must run it."""
        arrays = resolved.arrays(feeds)
        if arrays is None or session.sess_str:
            return NOT_SERVED
        with self.backlog.lock:  # So that no other thread makes one of the ops real meanwhile.
            structure = Structure(resolved, self._shared.version)
        if structure.obstacle:
            self._report.note_left(structure.obstacle)
            return NOT_SERVED
        deferred = [node.op.blueprint for node in structure.nodes if is_deferred(node.op)]
        for blueprint in deferred:
            blueprint.uses += 1
        uses = [blueprint.uses for blueprint in deferred]
        is_reused = min(uses, default=0) > _MOST_USES
        if is_reused or any(draws.has_drawn(structure.op_at(each), state) for each in structure.seeded):
            return NOT_SERVED
        values = self._run_exactly(session, state, resolved, structure, arrays, max(uses, default=0))
        if values is None:
            return NOT_SERVED
        self._has_healed = True
        self._report.note_healed({blueprint.line for blueprint in deferred if blueprint.line} or [user_line()])
        return resolved.pack(values)

    def _run_exactly(
        self, session: tf.Session, state: SessionState, resolved: ResolvedRun, structure: Structure,
        arrays: list[np.ndarray], most_uses: int,
    ) -> list[np.ndarray] | None:
        with self.backlog.lock:
            seen = self._seen.pop(structure.key, None)
            self._seen[structure.key] = seen or _Seen(Constants(structure))
            if len(self._seen) > MOST_STRUCTURES:
                del self._seen[next(iter(self._seen))]
            template = seen and self._template(seen, structure)
        if template:
            return template.run(session, state, structure, arrays)
        if seen is None:
            self._strangers += 1
            is_loop = self._has_healed or self._strangers > _STRANGERS_BEFORE_HEALING
            # Old ops in an ever new structure are a chain that grows, and would cost more at each step.
            if not is_loop or not 0 < most_uses <= _MOST_USES:
                return None
        values = self._aside.run(session, state, resolved, arrays)
        if values is None and seen:
            self._report.note_left("arithmetic or a random op that only a real op would give exactly")
        return values

    def _template(self, seen: _Seen, structure: Structure) -> Template | None:
        if seen.constants.compare(structure) or not seen.is_judged:
            seen.template, seen.is_judged = None, True
            if feeding := rounding.plan(structure, seen.constants.varying, seen.constants.any_shape):
                with contextlib.suppress(ValueError):
                    seen.template = Template(self.backlog, structure, feeding)
        return seen.template

    def catch_up(self, session: tf.Session, state: SessionState, version: int) -> None:
        """The Session has just been given the real ops up to `version`."""
        with self._catching_up:
            while self.backlog.newly_materialized:
                op = self.backlog.newly_materialized.popleft()
                for serial, draw in op.blueprint.draws.items():
                    if (drawer := self._shared.sessions.get(serial)) is not None:
                        drawer.drawn[op] = draw
            given = [op for op in list(state.drawn) if direct_run.op_number(op) <= version]
            for op in given:
                state.backend.usage = None
                draws.replay(session, {op: state.drawn.pop(op)})

    def make_callable(self, session: tf.Session, options: direct_run.CallableOptions, make_real: Function) -> object:
        graph, links = session.graph, options.tensor_connection
        try:
            feeds, fetches = (list(map(graph.as_graph_element, names)) for names in (options.feed, options.fetch))
            others = [*options.target, *(link.from_tensor for link in links), *(link.to_tensor for link in links)]
            targets = list(map(graph.as_graph_element, others))
        except (KeyError, ValueError):
            return make_real(session, options)
        ops = [getattr(element, "op", element) for element in (*feeds, *fetches, *targets)]
        real: list[object] = []

        def become_real() -> object:
            for op in filter(is_deferred, ops):
                self.backlog.materialize(op)
            real.append(make_real(session, options))
            return real[0]

        is_plain = not (links or options.HasField("run_options") or options.feed_devices or options.fetch_devices)
        if not is_plain or not any(map(is_deferred, ops)) or not all(map(tf.is_tensor, (*feeds, *fetches))):
            return become_real()

        def call(stock: Function, hollow: object, *args: object, run_metadata: object = None) -> object:
            if not real and not run_metadata and len(args) == len(feeds) and not direct_run.is_closed(session):
                self._shared.runs += 1
                given: Feeds = dict(zip(feeds, args, strict=True))
                resolved = resolve(graph, fetches + [getattr(target, "op", target) for target in targets], given)
                if resolved and len(given) == len(args) and any(map(is_deferred, ops)):
                    result = self.run(session, state_of(session), resolved, given)
                    if isinstance(result, list):
                        return result[: len(fetches)]
            made = real[0] if real else become_real()
            own = getattr(made, "graphrt_call", None)
            return (functools.partial(own, stock) if own else stock)(made, *args, run_metadata=run_metadata)

        return direct_run.hollow_callable(session, call)
