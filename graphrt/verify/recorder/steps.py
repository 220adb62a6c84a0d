"""Turns each Session.run, and each call of a Keras function, into a Step for an observer."""

from __future__ import absolute_import

import collections
import os
import sys
import threading

import numpy as np

from . import graphs

LIBRARIES = frozenset("""
    tensorflow tensorflow_core tensorflow_estimator tf_keras keras tf_slim numpy wrapt contextlib graphrt
    graphrt_recorder
""".split())
SAMPLE = 64
_MOST_PLANS = 256


def sample(value):
    flat = np.ravel(value)
    return flat[::max(1, flat.size // SAMPLE)][:SAMPLE].copy()


def _caller():
    """The user's file and line, and whether that line asked for this very run."""
    frame, is_direct = sys._getframe(1), True
    while frame.f_back is not None and str(frame.f_globals.get("__name__")).split(".")[0] in LIBRARIES:
        module = frame.f_globals["__name__"]
        is_direct &= module == __name__ or frame.f_code.co_name in (
            "run", "eval", "_run_using_default_session", "_eval_using_default_session") and "monitored" not in module
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno, is_direct


def _leaves(fetches, path=""):
    if isinstance(fetches, dict):
        items = [(key if isinstance(key, (str, type(u""), int)) else type(key).__name__, item)
                 for key, item in fetches.items()]
    elif isinstance(fetches, (list, tuple)):
        items = enumerate(fetches)
    else:
        return [(path, fetches)]
    return [leaf for key, item in items for leaf in _leaves(item, "%s[%s]" % (path, key))]


class Step(object):
    """`fetches` and `targets` are lists; `keys` names each fetch in a way that both sides agree on."""

    def __init__(self, session, keys, fetches, targets, feeds, run):
        self.session, self.keys, self.fetches, self.targets = session, keys, fetches, targets
        self.feeds = collections.OrderedDict(sorted(feeds, key=lambda pair: pair[0].op._id))
        self.run = run  # (feeds, more tensors) -> the values of the fetches, then of those
        self.file, self.line, self.is_direct = _caller()
        plans = vars(session).setdefault("_verify_plans", {})
        key = tuple(tuple(item.name for item in group) for group in (fetches, targets, self.feeds))
        if key not in plans:
            if len(plans) >= _MOST_PLANS:
                plans.clear()
            plans[key] = graphs.Plan(fetches, targets, self.feeds)
        self.plan = plans[key]

    def without_races(self, feeds):
        """The feeds, and the present value of each racing read, so that both sides read before they update."""
        values = graphs.read(self.session, set(self.plan.racing.values()))
        reads = [(tensor, values[variable]) for tensor, variable in self.plan.racing.items() if variable in values]
        return dict(list(feeds.items()) + [pair for pair in reads if pair[0].graph.is_feedable(pair[0])])

    def watched(self):
        """The tensors to fetch as well. Those inside the graph only help to place a difference, so once is enough."""
        self.plan.runs += 1
        return self.plan.sources + (self.plan.inner if self.plan.runs == 1 else [])


def unread(session):
    """The variables that have changed since an observer last looked."""
    return vars(session).setdefault("_verify_unread", set())


class Hooks(object):
    """The observer has `observe(step)`, which runs the step and returns its values."""

    def __init__(self, observer):
        from tensorflow.python.client import session as sessions

        self.other_threads = 0  # Steps there that changed variables.
        self.last_session = None
        self._observer, self._sessions = observer, sessions
        self._home = os.getpid(), threading.current_thread()
        self._is_observing = False
        # On the subclasses, so that whatever else wraps BaseSession stays inside.
        for kind in (sessions.Session, sessions.InteractiveSession):
            kind.run = lambda session, fetches, feed_dict=None, options=None, run_metadata=None: self._run(
                session, fetches, feed_dict, options, run_metadata)
            kind.make_callable = lambda session, fetches, feed_list=None, accept_options=False: self._generic(
                session, fetches, feed_list)
            if hasattr(kind, "_make_callable_from_options"):
                kind._make_callable_from_options = lambda session, options: self._callable(session, options)

    def _take(self, step):
        if (os.getpid(), threading.current_thread()) != self._home:
            self.other_threads += step.plan.writes and not step.plan.is_bookkeeping and not any(
                "Enqueue" in op.type for op in step.plan.ops)
        elif not self._is_observing:
            self.last_session = step.session
            if step.is_direct or not step.plan.is_bookkeeping:
                self._is_observing = True
                try:
                    return self._observer.observe(step)
                finally:
                    self._is_observing = False
        if step.plan.writes:
            unread(step.session).update(step.plan.variables)
        return step.run(step.feeds, [])

    def _run(self, session, fetches, feed_dict, options, run_metadata):
        stock = self._sessions.BaseSession.run
        try:
            with session.graph.as_default():
                whole = self._sessions._FetchMapper.for_fetch(fetches)
                keys = {}
                for path, leaf in sorted(_leaves(fetches), key=lambda pair: pair[0]):
                    for part, item in enumerate(self._sessions._FetchMapper.for_fetch(leaf).unique_fetches()):
                        keys.setdefault(item.name, path + (".%d" % part if part else ""))
            fed = self._fed(session.graph, feed_dict or {})
            # Fetching what is fed gives the values as TensorFlow converts them, and runs nothing.
            feeds = zip(fed, map(np.asarray, stock(session, fed, feed_dict))) if fed else []
            items = whole.unique_fetches()
            tensors = [item for item in items if hasattr(item, "dtype")]
            names = [keys[tensor.name] for tensor in tensors]
        except Exception:  # Wrong arguments are for TensorFlow to explain.
            return stock(session, fetches, feed_dict, options, run_metadata)
        targets = [item for item in items if not hasattr(item, "dtype")]

        def run(feeds, more):
            return stock(session, tensors + more + targets, dict(feeds), options, run_metadata)[:len(tensors + more)]

        values = iter(self._take(Step(session, names, tensors, targets, feeds, run)))
        return whole.build_results([next(values) if hasattr(item, "dtype") else None for item in items])

    def _fed(self, graph, feed_dict):
        from tensorflow.python.util import nest

        found = []
        for key, value in nest.flatten_dict_items(feed_dict).items():
            expand = next(row[2] for row in self._sessions._REGISTERED_EXPANSIONS if isinstance(key, row[0]))
            found += [graph.as_graph_element(part) for part, _ in expand(key, value)]
        return found

    def _generic(self, session, fetches, feed_list):
        return lambda *values, **options: session.run(fetches, dict(zip(feed_list or (), values)), **options)

    def _callable(self, session, options):
        stock = self._sessions.BaseSession._make_callable_from_options(session, options)
        fed, tensors, targets = (
            [session.graph.as_graph_element(name) for name in names]
            for names in (options.feed, options.fetch, options.target))
        targets = [getattr(target, "op", target) for target in targets]
        keys = ["[%d]" % place for place in range(len(tensors))]
        connections = [[session.graph.as_graph_element(name) for name in (link.from_tensor, link.to_tensor)]
                       for link in options.tensor_connection]

        def call(*arrays, **kwargs):
            def run(feeds, more):
                if not more and not connections and len(feeds) == len(fed):
                    return stock(*[feeds[tensor] for tensor in fed], **kwargs)
                values = self._sessions.BaseSession.run(session, tensors + more + targets, dict(feeds))
                return values[:len(tensors + more)]

            feeds = list(zip(fed, map(np.asarray, arrays)))
            if connections:  # A Keras model that reads from tensors: they become feeds like any other.
                starts, ends = zip(*connections)
                feeds += zip(ends, map(np.asarray, self._sessions.BaseSession.run(session, starts, dict(feeds))))
            return self._take(Step(session, keys, tensors, targets, feeds, run))

        return call
