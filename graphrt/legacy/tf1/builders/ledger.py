"""The op count that TensorFlow 1.15 would have reached in each graph, and the ways in which a rule corrects it."""

from __future__ import annotations

import contextlib
import inspect
import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from tensorflow.python.eager import context
from tensorflow.python.framework import ops, versions

from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders.routing import for_old_code

if TYPE_CHECKING:
    from tensorflow import Graph

Function = Callable[..., Any]  # One of TensorFlow's, whose signature is private.
Wrap = Callable[[Function], Function]
RELEASE = tuple(map(int, versions.VERSION.split(".")[:2]))  # Of the TensorFlow underneath.

_corrections: weakref.WeakKeyDictionary[Graph, int] = weakref.WeakKeyDictionary()


def count(graph: Graph) -> int:
    return graph.version + _corrections.get(graph, 0)


def add(ops_more: int) -> None:
    """Notes that 1.15 built so many ops more at this point, or fewer if negative."""
    if ops_more and not context.executing_eagerly():
        graph = ops.get_default_graph()
        _corrections[graph] = _corrections.get(graph, 0) + ops_more


@contextlib.contextmanager
def counted_as(total: int) -> Iterator[None]:
    """Whatever the block builds, 1.15 built `total` ops."""
    graph = ops.get_default_graph()
    wanted = count(graph) + total
    yield
    add(wanted - count(graph))


def in_old_graphs(old: Function) -> Wrap:
    """While old code builds a graph, `old(today, ...)` takes the call."""

    def wrap(today: Function) -> Function:
        def choose(*args: object, **kwargs: object) -> object:
            is_old = not context.executing_eagerly() and for_old_code()
            return old(today, *args, **kwargs) if is_old else today(*args, **kwargs)

        return choose

    return wrap


def more_ops(rule: int | Callable[..., int]) -> Wrap:
    """In 1.15 the function built so many ops more, none of them before a random one. A rule gets its arguments.

    The call comes first, so TensorFlow explains wrong arguments, and an error in the rule is the rule's own.
    """

    def call_then_count(today: Function, *args: object, **kwargs: object) -> object:
        result = today(*args, **kwargs)
        add(rule if isinstance(rule, int) else rule(*args, **kwargs))
        return result

    return in_old_graphs(call_then_count)


def wrap_attribute(owner: object, name: str, wrap: Wrap) -> None:
    def keeping_signature(today: Function) -> Function:
        wrapper = wrap(today)
        # Keras passes `training` to a call() that shows **kwargs.
        if "<locals>" in wrapper.__qualname__:
            vars(wrapper)["__signature__"] = inspect.signature(today)
        return wrapper

    patch(owner, name, wrap=keeping_signature, why="Random ops get the seeds that TensorFlow 1.15 gave them.")
