"""Runs new ops on earlier ops of the same structure, so that the Session need not be extended."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from graphrt._tf import direct_run
from graphrt.speedup.ledger import Ledger
from graphrt.speedup.request import Request
from graphrt.speedup.state import GraphState, SessionState, graph_state, state_of
from graphrt.speedup.structure import Structure
from graphrt.speedup.template import Template

NOT_HEALED = object()
MOST_TEMPLATES = 256  # For each Session and each graph.
WARNING_BYTES = 1 << 30
_STOCK_SIGHTINGS = 2  # Twice is not yet a loop.


class Healer:
    def __init__(self) -> None:
        self.ledger = Ledger()
        self._lock = threading.Lock()

    def wrap_get_seed(self, stock_get_seed: Callable[..., Any]) -> Callable[..., Any]:
        """An op's attributes don't say whether its second seed was given or derived."""

        def get_seed(op_seed: Any) -> Any:
            seeds = stock_get_seed(op_seed)
            if op_seed is not None and not tf.executing_eagerly() and not any(map(tf.is_tensor, seeds)):
                graph_state(tf.compat.v1.get_default_graph()).explicit_seeds.add(tuple(seeds))
            return seeds

        return get_seed

    def run(self, session: Any, state: SessionState, request: Request, feed_dict: dict[Any, Any]) -> Any:
        """The result, or NOT_HEALED if the stock path must run it."""
        arrays = request.arrays(feed_dict)
        if arrays is None or (session.sess_str and not state.version):
            return NOT_HEALED
        shared = graph_state(state.graph)
        known = state.version
        structure = Structure(request, known, shared.explicit_seeds)
        _watch_size(shared, structure)
        if structure.obstacle:
            self.ledger.note_left(structure.obstacle)
            return NOT_HEALED
        with self._lock:
            templates = state.templates if known else shared.templates.setdefault(_host_key(session), {})
            template = _template_for(templates, structure, request)
            if not known:
                _bar_if_replayed(shared, state, template, structure)
            if template.barred or template.sightings <= _STOCK_SIGHTINGS:
                return NOT_HEALED
            if not known and not template.hosted:
                template.adopt(structure, request)
            host = session if known else _host_for(session, shared, template)
        if not _has(state_of(host), template):
            return NOT_HEALED
        try:
            values = template.run(host, structure, arrays)
        except tf.errors.NotFoundError as error:
            # Nothing has run: the optimizer fused away an op that reads a fed constant, ignoring the feed.
            if "PruneForTargets" not in error.message:
                raise
            template.barred = True
            return NOT_HEALED
        self.ledger.note_healed(template.structure, structure, in_new_session=not known)
        return request.pack(values)


def _template_for(templates: dict[Any, Template], structure: Structure, request: Request) -> Template:
    template = templates.pop(structure.key, None)
    if template is None:
        template = Template(structure, request)
        if len(templates) >= MOST_TEMPLATES:
            del templates[next(iter(templates))]
    else:
        template.sightings += 1
    templates[structure.key] = template
    return template


def _has(state: SessionState, template: Template) -> bool:
    return max(map(direct_run.op_number, template.structure.ops)) <= state.version


def _bar_if_replayed(shared: GraphState, state: SessionState, template: Template, structure: Structure) -> None:
    """A program that runs one seeded op in several Sessions counts on getting the same numbers each time."""
    for number in structure.seeded:
        if number <= shared.version or shared.drawn.setdefault(number, state.identity) is not state.identity:
            template.barred = True


def _host_key(session: Any) -> tuple[int, bytes]:
    return os.getpid(), direct_run.config_of(session).SerializeToString(deterministic=True)


def _host_for(session: Any, shared: GraphState, template: Template) -> Any:
    """A Session that has run nothing holds no state, so a long-lived one with its configuration can stand in."""
    key = _host_key(session)
    if key not in shared.hosts:
        shared.hosts[key] = tf.compat.v1.Session(graph=session.graph, config=direct_run.config_of(session))
        state_of(shared.hosts[key]).is_host = True
    host = shared.hosts[key]
    if not _has(state_of(host), template):
        direct_run.extend(host)
    return host


def _watch_size(shared: GraphState, structure: Structure) -> None:
    for position, value in structure.constants.items():
        number = direct_run.op_number(structure.ops[position])
        if number > shared.counted_to:
            shared.constant_bytes += len(value)
    shared.counted_to = max(shared.counted_to, *map(direct_run.op_number, structure.ops))
    if shared.constant_bytes > WARNING_BYTES and not shared.warned_of_size:
        shared.warned_of_size = True
        warnings.warn(
            f"This loop has put {shared.constant_bytes / 2**30:.1f} GiB of constants into its graph. --heal keeps it "
            "fast but cannot free them, and at 2 GiB saving the graph, or any run that isn't healed, will fail. "
            "Feed the arrays through a placeholder that is made once.",
            RuntimeWarning,
            stacklevel=4,
        )
