"""The events that TensorFlow can be followed by, and who wants each of them now."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import tensorflow.compat.v1 as tf

Function = Callable[..., Any]  # One of TensorFlow's, whose signature is private.


class Listener:
    """Override what you need. Each method is called in the thread, and on the stack, of the code behind the event."""

    def before_run(self, graph: tf.Graph | None, fetches: object) -> None:
        """`fetches` is None for a prepared callable, and `graph` too for a tf.function or an Encoder."""

    def after_run(self, session: tf.Session, fetches: object, feed_dict: object, result: object) -> None:
        """Session.run returned. `Tensor.eval` and `Operation.run` come here too."""

    def after_callable(
        self, session: tf.Session, fetches: Sequence[str], feed_dict: dict[str, object], result: object
    ) -> None:
        """A callable that was made from options returned, which is how Keras's functions run."""

    def before_op(self, graph: tf.Graph) -> None:
        """Called for every op, and once before an import. Raising here leaves the graph as it was."""

    def after_op(self, op: tf.Operation, imported: bool) -> None:
        """For every op that the program builds or imports outside a function's body, healed or not."""

    def after_function_op(self, op: tf.Operation) -> None:
        """As after_op, inside a function's body."""

    def derive_seed(self, graph: tf.Graph) -> int | None:
        """An op without a seed of its own is being built in a seeded graph. Return its seed, or None to only look."""
        return None

    def after_graph(self, is_default: bool) -> None: ...

    def after_reset(self) -> None:
        """The default graph was dropped. TensorFlow makes the next one when something first needs it."""

    def after_session(self, session: tf.Session) -> None: ...

    def after_trace(self, kept: int, ops: int) -> None:
        """`kept` is the number of earlier traces that this tf.function still holds."""

    def before_model_call(self, model: object) -> None:
        """The program itself calls a Keras model, in eager code."""

    def after_tape_gradient(self) -> None: ...

    def holds_finalized(self, graph: tf.Graph) -> bool:
        return False


EVENTS = [name for name in vars(Listener) if not name.startswith("_")]

# By event, the methods that want it.
handlers: dict[str, tuple[Function, ...]] = dict.fromkeys(EVENTS, ())


class _Thread(threading.local):
    housekeeping = False


this_thread = _Thread()


class housekeeping:
    """In this block, the ops, Graphs and Sessions that this thread makes are graphrt's own, and no events."""

    def __enter__(self) -> None:
        self._before, this_thread.housekeeping = this_thread.housekeeping, True

    def __exit__(self, *_: object) -> None:
        this_thread.housekeeping = self._before


def announce_op(op: tf.Operation, imported: bool) -> None:
    """For an op that the program built, but that did not pass through TensorFlow."""
    for handler in handlers["after_op"]:
        handler(op, imported)
