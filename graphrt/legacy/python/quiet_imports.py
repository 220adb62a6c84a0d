"""Some of today's libraries draw from `random` while they are imported, which would shift a stream seeded before."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Iterator

from graphrt._patching import hooks

# scikit-learn, Keras 3 and many others import rich if it is installed.
_DRAWING = ("rich.style",)


def install() -> None:
    for name in _DRAWING:
        hooks.around_import(name, _stream_kept)


@contextlib.contextmanager
def _stream_kept() -> Iterator[None]:
    state = random.getstate()
    try:
        yield
    finally:
        random.setstate(state)
