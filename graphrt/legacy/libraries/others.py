"""Single changes in SciPy, PyYAML, Pillow and h5py."""

from __future__ import annotations

from typing import Any


def mode(a: Any, axis: int | None = 0, nan_policy: str = "propagate", keepdims: bool = True) -> Any:
    import scipy.stats

    if axis is None:
        import numpy as np

        a, axis = np.ravel(a), 0
    return scipy.stats.mode(a, axis, nan_policy, keepdims=keepdims)


def load(stream: Any, Loader: Any = None) -> Any:
    """FullLoader was the default of PyYAML 5. It builds tuples and the like, but calls no functions."""
    import yaml  # type: ignore[import-untyped]

    return yaml.load(stream, Loader or yaml.FullLoader)


def load_all(stream: Any, Loader: Any = None) -> Any:
    import yaml  # type: ignore[import-untyped]

    return yaml.load_all(stream, Loader or yaml.FullLoader)


def textsize(self: Any, text: str, font: Any = None, **kwargs: Any) -> tuple[int, int]:
    return self.textbbox((0, 0), text, font, **kwargs)[2:]


def getsize(self: Any, text: str, **kwargs: Any) -> tuple[int, int]:
    return self.getbbox(text, **kwargs)[2:]


value = property(lambda dataset: dataset[()])
