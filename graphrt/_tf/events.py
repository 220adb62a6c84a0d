"""Tells listeners when TensorFlow builds or runs something. TensorFlow is patched only while there is a listener.

Importing this module does not import TensorFlow: the hooks go in when the program itself imports it.
"""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

import wrapt

from graphrt._patching.patches import Patch
from graphrt._tf.support import private_api


class Listener:
    """Each method is called in the thread, and on the stack, of the code that caused the event."""

    def before_run(self, graph: Any, fetches: Any) -> None:
        """`fetches` is None for a prepared callable, and `graph` too for a tf.function or an Encoder."""

    def before_op(self, graph: Any) -> None:
        """Called for every op, and once before an import. Raising here leaves the graph as it was."""

    def after_op(self, op: Any, imported: bool) -> None: ...

    def after_graph(self, is_default: bool) -> None: ...

    def after_reset(self) -> None:
        """The default graph was dropped. TensorFlow makes the next one when something first needs it."""

    def after_session(self, session: Any) -> None: ...

    def after_trace(self, kept: int, ops: int) -> None:
        """`kept` is the number of earlier traces that this tf.function still holds."""

    def after_tape_gradient(self) -> None: ...

    def holds_finalized(self, graph: Any) -> bool:
        return False


class _Hooks:
    """One installation. A wrapper that cannot be taken out is left with no listeners, and only passes calls on."""

    @private_api("Watching for graph growth")
    def __init__(self) -> None:
        from tensorflow.python.client import pywrap_tf_session
        from tensorflow.python.client.session import BaseSession
        from tensorflow.python.eager import backprop, context
        from tensorflow.python.eager.polymorphic_function import concrete_function, tracing_compilation
        from tensorflow.python.framework import importer, ops

        self.listeners: tuple[Listener, ...] = ()
        self._ops, self._executing_eagerly = ops, context.executing_eagerly
        places: list[tuple[Any, str, Callable]] = [
            (BaseSession, "run", self._run),
            (BaseSession, "partial_run", self._partial_run),
            (BaseSession, "_call_tf_sessionrun", self._made_callable),
            (BaseSession._Callable, "__call__", self._raw_callable),
            (pywrap_tf_session, "TF_SessionRunCallable", self._runtime_call),
            (BaseSession, "__init__", self._session),
            (concrete_function.ConcreteFunction, "_call_flat", self._function_call),
            (tracing_compilation, "_create_concrete_function", self._trace),
            (backprop.GradientTape, "gradient", self._gradient),
            # Every node passes Operation._init, whether it is built or imported.
            (ops.Operation, "_init", self._op),
            (ops.Graph, "_create_op_internal", self._create_op),
            # TensorFlow checks for a finalized graph only after an import has added its nodes.
            (importer, "_import_graph_def_internal", self._import),
            (ops.Graph, "__init__", self._graph),
            (ops.Graph, "finalized", self._finalized),
            (ops._DefaultGraphStack, "reset", self._reset),
        ]
        # All or none: the hooks that are left would miss growth without a word.
        for owner, name, _ in places:
            if name not in vars(owner):
                raise AttributeError(f"{owner.__name__}.{name}")
        self.patches = [Patch(*place) for place in places]

    def _run(self, original: Callable) -> Callable:
        def run(
            session: Any, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
        ) -> Any:
            for listener in self.listeners:
                listener.before_run(session._graph, fetches)
            return original(session, fetches, feed_dict, options, run_metadata)

        return run

    def _partial_run(self, original: Callable) -> Callable:
        def partial_run(session: Any, *args: Any, **kwargs: Any) -> Any:
            for listener in self.listeners:
                listener.before_run(session._graph, None)
            return original(session, *args, **kwargs)

        return partial_run

    def _made_callable(self, original: Callable) -> Callable:
        def call(session: Any, *args: Any) -> Any:
            # What make_callable returns comes here directly. Session.run comes through _run_fn, and is counted.
            if sys._getframe(1).f_code.co_name != "_run_fn":
                for listener in self.listeners:
                    listener.before_run(session._graph, None)
            return original(session, *args)

        return call

    def _raw_callable(self, original: Callable) -> Callable:
        def call(prepared: Any, *args: Any, **kwargs: Any) -> Any:
            for listener in self.listeners:
                listener.before_run(prepared._session._graph, None)
            return original(prepared, *args, **kwargs)

        return call

    def _runtime_call(self, original: Callable) -> Callable:
        # A Runtime or an Encoder looks this function up when it is made, so only those made from now on are seen.
        def call(*args: Any) -> Any:
            if self.listeners and sys._getframe(1).f_globals.get("__name__") == "graphrt._tf.callables":
                for listener in self.listeners:
                    listener.before_run(None, None)
            return original(*args)

        return call

    def _function_call(self, original: Callable) -> Callable:
        def call(*args: Any, **kwargs: Any) -> Any:
            if self._executing_eagerly():
                for listener in self.listeners:
                    listener.before_run(None, None)
            return original(*args, **kwargs)

        return call

    def _session(self, original: Callable) -> Callable:
        def construct(session: Any, *args: Any, **kwargs: Any) -> None:
            original(session, *args, **kwargs)
            for listener in self.listeners:
                listener.after_session(session)

        return construct

    def _trace(self, original: Callable) -> Callable:
        def trace(function_type: Any, type_context: Any, func_graph: Any, options: Any) -> Any:
            traced = original(function_type, type_context, func_graph, options)
            if not self._ops.inside_function():
                kept = 0 if options.function_cache is None else len(options.function_cache.values())
                for listener in self.listeners:
                    listener.after_trace(kept, func_graph.version)
            return traced

        return trace

    def _gradient(self, original: Callable) -> Callable:
        def gradient(*args: Any, **kwargs: Any) -> Any:
            gradients = original(*args, **kwargs)
            if self._executing_eagerly():
                for listener in self.listeners:
                    listener.after_tape_gradient()
            return gradients

        return gradient

    def _op(self, original: Callable) -> Callable:
        def initialize(op: Any, graph: Any) -> None:
            original(op, graph)
            if not graph._building_function:
                imported = sys._getframe(1).f_code.co_name == "_from_c_op"
                for listener in self.listeners:
                    listener.after_op(op, imported)

        return initialize

    def _create_op(self, original: Callable) -> Callable:
        def create(graph: Any, *args: Any, **kwargs: Any) -> Any:
            if not graph._building_function:
                for listener in self.listeners:
                    listener.before_op(graph)
            return original(graph, *args, **kwargs)

        return create

    def _import(self, original: Callable) -> Callable:
        def import_graph_def(*args: Any, **kwargs: Any) -> Any:
            if not self._executing_eagerly():
                for listener in self.listeners:
                    listener.before_op(self._ops.get_default_graph())
            return original(*args, **kwargs)

        return import_graph_def

    def _graph(self, original: Callable) -> Callable:
        def construct(graph: Any) -> None:
            original(graph)
            # FuncGraphs hold the bodies of functions, branches and dataset stages.
            if not any("FuncGraph" in base.__name__ for base in type(graph).__mro__):
                is_default = sys._getframe(1).f_code.co_name in ("get_default", "_GetGlobalDefaultGraph")
                for listener in self.listeners:
                    listener.after_graph(is_default)

        return construct

    def _finalized(self, original: Any) -> property:
        # The graph's own flag stays untouched, so there is nothing to undo and the user's finalize() lasts.
        def finalized(graph: Any) -> bool:
            return original.fget(graph) or any(listener.holds_finalized(graph) for listener in self.listeners)

        return property(finalized, doc=original.__doc__)

    def _reset(self, original: Callable) -> Callable:
        def reset(stack: Any) -> None:
            original(stack)
            for listener in self.listeners:
                listener.after_reset()

        return reset


_lock = threading.RLock()
_listeners: list[Listener] = []
_hooks: _Hooks | None = None


def subscribe(listener: Listener) -> None:
    with _lock:
        _listeners.append(listener)
        try:
            _update()
        except BaseException:
            _listeners.remove(listener)
            raise
    if "tensorflow" not in sys.modules:
        _await_tensorflow()


def unsubscribe(listener: Listener) -> None:
    with _lock:
        _listeners.remove(listener)
        _update()


@functools.cache
def _await_tensorflow() -> None:
    wrapt.register_post_import_hook(lambda module: _update(), "tensorflow")


def _update() -> None:
    global _hooks
    with _lock:
        if _listeners and _hooks is None and sys.modules.get("tensorflow") is not None:
            _hooks = _Hooks()
        if _hooks is not None:
            _hooks.listeners = tuple(_listeners)
            if not _listeners:
                for patch in _hooks.patches:
                    patch.remove()
                _hooks = None
