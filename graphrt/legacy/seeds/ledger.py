"""The op count that TensorFlow 1.15 would have reached in each graph, and the ways in which a rule corrects it."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from tensorflow.python.eager import context
from tensorflow.python.framework import ops, random_seed, versions

from graphrt._patching.patches import patch, patch_everywhere

_WHY = "Random ops get the seeds that TensorFlow 1.15 gave them."
Function = Callable[..., Any]
RELEASE = tuple(map(int, versions.VERSION.split(".")[:2]))  # Of the TensorFlow underneath.

# Called with the graph whenever a seed is taken from its count.
on_derived_seed: list[Callable[[Any], None]] = []
_corrections: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
_remembered: weakref.WeakKeyDictionary[Any, set[object]] = weakref.WeakKeyDictionary()


def count(graph: Any) -> int:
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


def is_seeded() -> bool:
    return not context.executing_eagerly() and ops.get_default_graph().seed is not None


def first_time(*key: object) -> bool:
    """For ops that 1.15 built once in each graph and then remembered."""
    seen = _remembered.setdefault(ops.get_default_graph(), set())
    is_new = key not in seen
    seen.add(key)
    return is_new


def derive_seeds_from_count() -> None:
    def with_count(today: Function) -> Function:
        def get_seed(op_seed: Any) -> Any:
            if op_seed is None and is_seeded():
                graph = ops.get_default_graph()
                op_seed = count(graph)
                if hasattr(graph, "_seed_used"):
                    graph._seed_used = True
                for notify in on_derived_seed:
                    notify(graph)
            return today(op_seed)

        return get_seed

    wrap_everywhere(random_seed.get_seed, with_count)


def when_seeded(old: Function) -> Callable[[Function], Function]:
    """In a seeded graph, `old(today, ...)` takes the call. Other graphs are built as they would be without rules."""

    def wrap(today: Function) -> Function:
        def choose(*args: Any, **kwargs: Any) -> Any:
            return old(today, *args, **kwargs) if is_seeded() else today(*args, **kwargs)

        return choose

    return wrap


def more_ops(rule: int | Callable[..., int]) -> Callable[[Function], Function]:
    """In 1.15 the function built so many ops more, before any random one. A rule gets the function's arguments."""

    def count_then_call(today: Function, *args: Any, **kwargs: Any) -> Any:
        if isinstance(rule, int):
            add(rule)
        else:
            # Wrong arguments are for TensorFlow to explain.
            with contextlib.suppress(AttributeError, TypeError, ValueError):
                add(rule(*args, **kwargs))
        return today(*args, **kwargs)

    return when_seeded(count_then_call)


def wrap_attribute(owner: object, name: str, wrap: Callable[[Function], Function]) -> None:
    patch(owner, name, wrap=wrap, why=_WHY)


def wrap_everywhere(function: Function | str, wrap: Callable[[Function], Function], *other_names: str) -> None:
    patch_everywhere(function, wrap, within="tensorflow", why=_WHY, names=other_names)
