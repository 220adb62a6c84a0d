"""Calls a user's build function."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Callable, Iterator
from typing import Any

from graphrt._tf.legacy_layers import keras_classes_kept, repair_layers
from graphrt.errors import ModelError

_FOREIGN_TENSOR = (
    "same graph as",
    "is not an element of this graph",
    "capture an EagerTensor",
    "numpy() is only available",
)


@contextlib.contextmanager
def seeded_initializers(seed: int | None) -> Iterator[None]:
    """Keras's initializers, which tf.layers now uses, take their seeds from `random` and not from the graph."""
    if seed is None:
        yield
        return
    repair_layers()  # Its first import draws from `random` too.
    state = random.getstate()
    random.seed(int(seed))
    try:
        yield
    finally:
        random.setstate(state)


def call_build(build: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """The function's own errors pass through unchanged, except the obscure ones for a model made elsewhere."""
    repair_layers()
    try:
        with keras_classes_kept():
            return build(*args, **kwargs)
    except (ValueError, RuntimeError, NotImplementedError) as error:
        if not any(symptom in str(error) for symptom in _FOREIGN_TENSOR):
            raise
        raise ModelError(
            "The build function uses a model or tensor that lives outside the new graph. Create the layers inside "
            "the function, or pass a trained Keras model or a live Session to graphrt.load_encoder()."
        ) from error
