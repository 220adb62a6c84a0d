"""What scikit-learn has since come to refuse, or to compute another way."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from graphrt._patching.patches import patch_everywhere


def take_matrices() -> None:
    patch_everywhere("sklearn.utils.validation:check_array", _taking_matrices, within="sklearn")


def _taking_matrices(check: Callable[..., Any]) -> Callable[..., Any]:
    """Takes an np.matrix, which is what todense() gives."""

    def check_array(array: Any, *args: Any, **kwargs: Any) -> Any:
        return check(np.asarray(array) if isinstance(array, np.matrix) else array, *args, **kwargs)

    return check_array


def fit_transform(self: Any, X: Any, y: Any = None) -> np.ndarray:
    """Until 1.5, the sign of a component made its largest score positive."""
    from sklearn.decomposition import PCA, TruncatedSVD

    scores = np.asarray((PCA if isinstance(self, PCA) else TruncatedSVD).fit_transform(self, X, y))
    largest = np.take_along_axis(scores, np.abs(scores).argmax(axis=0)[None], axis=0)[0]
    signs = np.where(largest < 0, -1, 1).astype(scores.dtype)
    self.components_ = self.components_ * signs[:, None]
    return scores * signs


def fit(self: Any, X: Any, y: Any = None) -> Any:
    fit_transform(self, X, y)
    return self
