"""The errors for a TensorFlow that graphrt cannot work with."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from packaging.version import Version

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


def require_fitting_numpy() -> None:
    """TensorFlow 2.22 installs beside NumPy 1.26, and then crashes the interpreter in its first Session."""
    import numpy
    from tensorflow.python.framework.versions import VERSION

    if numpy.__version__.startswith("1.") and Version(VERSION).release >= (2, 22):
        raise GraphrtError(
            f"TensorFlow {VERSION} does not work with NumPy {numpy.__version__}. Run: pip install 'numpy>=2,<2.4', "
            "or keep this NumPy with: pip install 'tensorflow<2.22' 'tf-keras<2.22'"
        )
