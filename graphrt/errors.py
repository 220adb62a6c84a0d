"""The exceptions graphrt raises. Each holds one message, so all of them pickle."""


class GraphrtError(Exception):
    """Base class. The message says what was expected, what was found and what to do."""


class GraphGrowthError(GraphrtError, RuntimeError):
    """An op was added to a graph that must not grow. A RuntimeError, as TensorFlow's own is."""


class GraphGrowthWarning(RuntimeWarning):
    """A line keeps adding ops to a graph, and the guard was asked to warn instead of raise."""


class InputError(GraphrtError, ValueError):
    """An argument has the wrong name, shape, dtype or value."""


class ModelError(GraphrtError):
    """A model, or a file that holds one, cannot be loaded, run or saved."""


class UndecidedError(ModelError):
    """The graph doesn't settle something. `arguments` is the likeliest answer, which `graphrt inspect` offers."""

    def __init__(self, message: str, **arguments: object) -> None:
        super().__init__(message)
        self.arguments = arguments


class ClosedError(GraphrtError, RuntimeError):
    """A Runtime or Encoder was used after close()."""


class ModelWarning(UserWarning):
    """A model loads, but does something that its user may not expect."""
