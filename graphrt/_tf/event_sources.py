"""Where in TensorFlow each event comes from. Only `events` uses this module."""

from __future__ import annotations

import itertools
import pkgutil
import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from tensorflow.python.eager.context import executing_eagerly
from tensorflow.python.framework import ops

from graphrt._frames import is_library_frame
from graphrt._patching.patches import patch, patch_everywhere
from graphrt._tf.listener import Function, handlers, this_thread
from graphrt._tf.support import private_api

if TYPE_CHECKING:
    import tensorflow.compat.v1 as tf


class Place(NamedTuple):
    owner: str  # Under tensorflow.python.
    name: str
    announce: Callable[[Source], object]
    events: tuple[str, ...]
    everywhere: bool = False  # Other modules hold the function too.
    waits: bool = False  # The owner is in another package, which may be imported later or never.


class Source:
    """One hooked place. `work` is what its wrapper calls: TensorFlow's own function, or a substitute."""

    stock: Function
    work: Function

    def __init__(self, place: Place) -> None:
        self.handlers = handlers
        self._wrap: Callable[[Function], Function] | None = None
        self._patch = None
        why = place.announce.__doc__ or ""

        def wrap(stock: Function) -> object:
            self.stock = self.work = stock
            return place.announce(self)

        if place.waits:
            self._patch = patch(place.owner, place.name, wrap=wrap, why=why)
            return
        with private_api("Following what TensorFlow builds and runs"):
            owner = pkgutil.resolve_name(f"tensorflow.python.{place.owner}")
            stock = vars(owner)[place.name]
        if place.everywhere:
            patch_everywhere(stock, lambda found: wrap(stock), within="tensorflow", why=why)
        else:
            self._patch = patch(owner, place.name, wrap=wrap, why=why)

    def work_by(self, wrap: Callable[[Function], Function] | None) -> None:
        if wrap is not self._wrap:
            self._wrap, self.work = wrap, wrap(self.stock) if wrap else self.stock

    def remove(self) -> bool:
        """Whether it is gone. A function that other modules have copied stays hooked."""
        self.work_by(None)
        if self._patch:
            self._patch.remove()
            self.handlers = dict.fromkeys(handlers, ())  # Under someone else's wrapper, ours only passes calls on.
        return self._patch is not None

    def tell(self, event: str, *facts: object) -> None:
        if not this_thread.housekeeping:
            for handler in self.handlers[event]:
                handler(*facts)


def _run(source: Source) -> Function:
    """Reports each Session.run, and lets the fast run serve it."""

    def run(
        self: tf.Session, fetches: object, feed_dict: object = None, options: object = None, run_metadata: object = None
    ) -> object:
        for handler in source.handlers["before_run"]:
            handler(self._graph, fetches)
        result = source.work(self, fetches, feed_dict, options, run_metadata)
        for handler in source.handlers["after_run"]:
            handler(self, fetches, feed_dict, result)
        return result

    return run


def _inner_run(source: Source) -> Function:
    """Reports partial runs, and runs through a `sess.run` that was put in a variable before it was hooked."""

    def inner_run(session: tf.Session, handle: object, fetches: object, *rest: object) -> object:
        outer = itertools.islice(traceback.walk_stack(sys._getframe(1)), 8)
        hooks = (frame for frame, _ in outer if frame.f_globals is globals() and frame.f_code.co_name == "run")
        if not any(frame.f_locals["source"].handlers is handlers for frame in hooks):
            source.tell("before_run", session._graph, None if handle else fetches)
        return source.work(session, handle, fetches, *rest)

    return inner_run


def _session_call(source: Source) -> Function:
    """Reports the runs of what Session.make_callable returns."""

    def call(session: tf.Session, *args: object) -> object:
        if sys._getframe(1).f_code.co_name != "_run_fn":  # That is Session.run, which is reported already.
            source.tell("before_run", session._graph, None)
        return source.work(session, *args)

    return call


def _make_callable(source: Source) -> Function:
    """Notes what a callable feeds and fetches, and lets the fast run prepare it."""

    def make(session: tf.Session, callable_options: Any) -> object:
        made = source.work(session, callable_options)
        made.graphrt_names = tuple(callable_options.feed), tuple(callable_options.fetch)
        return made

    return make


def _callable(source: Source) -> Function:
    """Reports the runs of Keras's functions."""

    def call(prepared: Any, *args: object, **kwargs: object) -> object:
        for handler in source.handlers["before_run"]:
            handler(prepared._session._graph, None)
        result = source.work(prepared, *args, **kwargs)
        for handler in source.handlers["after_callable"]:
            feeds, fetches = getattr(prepared, "graphrt_names", ((), ()))
            handler(prepared._session, fetches, dict(zip(feeds, args, strict=False)), result)
        return result

    return call


def _runtime_call(source: Source) -> Function:
    """Reports the runs of a Runtime or an Encoder."""

    def call(*args: object) -> object:
        if sys._getframe(1).f_globals.get("__name__") == "graphrt._tf.callables":
            source.tell("before_run", None, None)
        return source.work(*args)

    return call


def _function_call(source: Source) -> Function:
    """Reports each eager call of a tf.function."""

    def call(*args: object, **kwargs: object) -> object:
        if executing_eagerly():
            source.tell("before_run", None, None)
        return source.work(*args, **kwargs)

    return call


def _session(source: Source) -> Function:
    """Reports each new Session."""

    def construct(self: tf.Session, *args: object, **kwargs: object) -> None:
        source.work(self, *args, **kwargs)
        source.tell("after_session", self)

    return construct


def _trace(source: Source) -> Function:
    """Reports each trace of a tf.function."""

    def trace(function_type: object, type_context: object, func_graph: tf.Graph, options: Any) -> object:
        traced = source.work(function_type, type_context, func_graph, options)
        if not ops.inside_function():
            kept = 0 if options.function_cache is None else len(options.function_cache.values())
            source.tell("after_trace", kept, func_graph.version)
        return traced

    return trace


def _gradient(source: Source) -> Function:
    """Reports each eager gradient."""

    def gradient(*args: object, **kwargs: object) -> object:
        gradients = source.work(*args, **kwargs)
        if executing_eagerly():
            source.tell("after_tape_gradient")
        return gradients

    return gradient


def _model_call(source: Source) -> Function:
    """Reports each eager call of a Keras model by the program itself."""

    def call(model: object, *args: object, **kwargs: object) -> object:
        if executing_eagerly() and not is_library_frame(sys._getframe(1)):
            source.tell("before_model_call", model)
        return source.work(model, *args, **kwargs)

    return call


def _op(source: Source) -> Function:
    """Reports each op: every node passes here, whether it is built or imported."""

    def initialize(op: tf.Operation, graph: tf.Graph) -> None:
        source.work(op, graph)
        if graph._building_function:
            source.tell("after_function_op", op)
        else:
            source.tell("after_op", op, sys._getframe(1).f_code.co_name == "_from_c_op")

    return initialize


def _create_op(source: Source) -> Function:
    """Reports that an op is about to be built, and lets healing keep it out of the graph."""

    def create(graph: tf.Graph, *args: object, **kwargs: object) -> object:
        if source.handlers["before_op"] and not graph._building_function:
            source.tell("before_op", graph)
        return source.work(graph, *args, **kwargs)

    return create


def _import(source: Source) -> Function:
    """Reports an import beforehand, since TensorFlow checks for a finalized graph only after adding the nodes."""

    def import_graph_def(*args: object, **kwargs: object) -> object:
        if not executing_eagerly():
            source.tell("before_op", ops.get_default_graph())
        return source.work(*args, **kwargs)

    return import_graph_def


def _get_seed(source: Source) -> Function:
    """Lets an op's seed be derived as TensorFlow 1.15 derived it."""

    def get_seed(op_seed: int | None) -> object:
        if op_seed is None and not executing_eagerly() and (graph := ops.get_default_graph()).seed is not None:
            offers = [handler(graph) for handler in source.handlers["derive_seed"]]
            op_seed = next((seed for seed in offers if seed is not None), None)
            if op_seed is not None and hasattr(graph, "_seed_used"):
                graph._seed_used = True
        return source.work(op_seed)

    return get_seed


def _graph(source: Source) -> Function:
    """Reports each new Graph."""

    def construct(self: tf.Graph) -> None:
        source.work(self)
        # FuncGraphs hold the bodies of functions, branches and dataset stages.
        if not any("FuncGraph" in base.__name__ for base in type(self).__mro__):
            source.tell("after_graph", sys._getframe(1).f_code.co_name in ("get_default", "_GetGlobalDefaultGraph"))

    return construct


def _finalized(source: Source) -> property:
    """Lets the guard hold a graph finalized while the graph's own flag stays as the user left it."""

    def finalized(graph: tf.Graph) -> bool:
        return source.stock.__get__(graph) or any(holds(graph) for holds in source.handlers["holds_finalized"])

    return property(finalized, doc=source.stock.__doc__)


def _reset(source: Source) -> Function:
    """Reports that the default graph was dropped."""

    def reset(stack: object) -> None:
        source.work(stack)
        source.tell("after_reset")

    return reset


_SESSION, _TRACING = "client.session:BaseSession", "eager.polymorphic_function"
SOURCES = {
    "run": Place(_SESSION, "run", _run, ("before_run", "after_run")),
    "inner_run": Place(_SESSION, "_run", _inner_run, ("before_run",)),
    "session_call": Place(_SESSION, "_call_tf_sessionrun", _session_call, ("before_run",)),
    "make_callable": Place(_SESSION, "_make_callable_from_options", _make_callable, ("after_callable",)),
    "callable": Place(f"{_SESSION}._Callable", "__call__", _callable, ("before_run", "after_callable")),
    "runtime_call": Place("client.pywrap_tf_session", "TF_SessionRunCallable", _runtime_call, ("before_run",)),
    "session": Place(_SESSION, "__init__", _session, ("after_session",)),
    "function": Place(f"{_TRACING}.concrete_function:ConcreteFunction", "_call_flat", _function_call, ("before_run",)),
    "trace": Place(f"{_TRACING}.tracing_compilation", "_create_concrete_function", _trace, ("after_trace",)),
    "gradient": Place("eager.backprop:GradientTape", "gradient", _gradient, ("after_tape_gradient",)),
    "keras": Place("keras:Model", "__call__", _model_call, ("before_model_call",), waits=True),
    "tf_keras": Place("tf_keras:Model", "__call__", _model_call, ("before_model_call",), waits=True),
    "op": Place("framework.ops:Operation", "_init", _op, ("after_op", "after_function_op")),
    "create_op": Place("framework.ops:Graph", "_create_op_internal", _create_op, ("before_op",)),
    "import": Place("framework.importer", "_import_graph_def_internal", _import, ("before_op",)),
    "get_seed": Place("framework.random_seed", "get_seed", _get_seed, ("derive_seed",), everywhere=True),
    "graph": Place("framework.ops:Graph", "__init__", _graph, ("after_graph",)),
    "finalized": Place("framework.ops:Graph", "finalized", _finalized, ("holds_finalized",)),
    "reset": Place("framework.ops:_DefaultGraphStack", "reset", _reset, ("after_reset",)),
}
