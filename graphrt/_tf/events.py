"""The one hub for TensorFlow's events. Each place is hooked once, and only while something needs it.

Listeners see every call as the program made it. A substitute does the work in TensorFlow's stead, beneath all
listeners. So the order in which they arrive means nothing. Importing this module does not import TensorFlow.
"""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from graphrt._patching import hooks
from graphrt._tf.listener import EVENTS, Function, Listener, handlers

if TYPE_CHECKING:
    from graphrt._tf.event_sources import Source

Place = Literal["run", "make_callable", "callable", "create_op", "import"]

_lock = threading.RLock()
_listeners: list[Listener] = []
_substitutes: dict[str, Callable[[Function], Function]] = {}
_hooked: dict[str, Source] = {}


def subscribe(listener: Listener) -> None:
    """Before TensorFlow is imported, the hooks wait for that. Raises GraphrtError if a place has moved."""
    with _lock:
        _listeners.append(listener)
        _update_or(lambda: _listeners.remove(listener))


def unsubscribe(listener: Listener) -> None:
    with _lock:
        _listeners.remove(listener)
        _update()


def substitute(place: Place, wrap: Callable[[Function], Function] | None) -> None:
    """Have wrap(TensorFlow's own function) do the work at this place; None gives it back to TensorFlow."""
    with _lock:
        if wrap is None:
            _substitutes.pop(place, None)
        else:
            _substitutes[place] = wrap
        _update_or(lambda: _substitutes.pop(place, None))


def _update_or(undo: Callable[[], object]) -> None:
    try:
        _update()
    except BaseException:
        undo()
        _update()
        raise


@functools.cache
def _await_tensorflow() -> None:
    hooks.after_import("tensorflow", lambda module: _update())


def _update() -> None:
    if sys.modules.get("tensorflow") is None:
        _await_tensorflow()
        return
    from graphrt._tf.event_sources import SOURCES, Source

    with _lock:
        for event in EVENTS:
            base = getattr(Listener, event)
            handlers[event] = tuple(getattr(one, event) for one in _listeners if getattr(type(one), event) is not base)
        for name, place in SOURCES.items():
            if name in _substitutes or any(handlers[event] for event in place.events):
                if name not in _hooked:
                    _hooked[name] = Source(place)
                _hooked[name].work_by(_substitutes.get(name))
            elif name in _hooked and _hooked[name].remove():
                del _hooked[name]
