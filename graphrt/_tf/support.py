"""The error for a TensorFlow whose private API is not the one that graphrt knows."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from graphrt.errors import GraphrtError

SUPPORTED = ">=2.16,<2.23"


@contextlib.contextmanager
def private_api(feature: str) -> Iterator[None]:
    """A block, or a decorator, for a feature that has no public call to fall back on."""
    try:
        yield
    except (AttributeError, ImportError, KeyError) as error:
        raise GraphrtError(
            f"{feature} needs a private part of TensorFlow or tf-keras that the installed version lacks ({error!r}). "
            f"Upgrade graphrt, or run: pip install 'tensorflow{SUPPORTED}' 'tf-keras{SUPPORTED}'"
        ) from error
