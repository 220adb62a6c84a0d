"""Single changes in SciPy, scikit-learn, scikit-image, PyYAML and Pillow."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from graphrt._patching.missing import unsupported


def mode(a: Any, axis: int | None = 0, nan_policy: str = "propagate", keepdims: bool = True) -> Any:
    import scipy.stats

    if axis is None:
        a, axis = np.ravel(a), 0
    return scipy.stats.mode(a, axis, nan_policy, keepdims=keepdims)


def derivative(
    func: Callable[..., float], x0: float, dx: float = 1.0, n: int = 1, args: tuple[object, ...] = (), order: int = 3
) -> float:
    """The central difference through `order` points."""
    if order % 2 == 0 or order <= n:
        raise ValueError("'order', the number of points, must be odd and larger than n.")
    steps = np.arange(order) - order // 2
    weights = math.factorial(n) * np.linalg.inv(np.vander(steps, increasing=True))[n]
    return sum(weight * func(x0 + step * dx, *args) for weight, step in zip(weights, steps, strict=True)) / dx**n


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


A = property(lambda sparse: sparse.toarray())
H = property(lambda sparse: sparse.T.conjugate())


def itemfreq(a: Any) -> Any:
    return np.column_stack(np.unique(a, return_counts=True))


def binom_test(x: Any, n: Any = None, p: float = 0.5, alternative: str = "two-sided") -> float:
    import scipy.stats

    successes, trials = (x[0], sum(x)) if np.size(x) == 2 else (x, n)
    return scipy.stats.binomtest(int(successes), int(trials), p, alternative).pvalue


def interp2d(x: Any, y: Any, z: Any, kind: str = "linear") -> Callable[[Any, Any], np.ndarray]:
    """On a grid only. The result has a row for each y, in rising order."""
    from scipy.interpolate import RectBivariateSpline

    x, y = np.ravel(x), np.ravel(y)
    if np.shape(z) != (y.size, x.size):
        raise unsupported("scipy.interpolate.interp2d of scattered points", "Use scipy.interpolate.griddata.")
    across, down, degree = x.argsort(), y.argsort(), {"linear": 1, "cubic": 3, "quintic": 5}[kind]
    spline = RectBivariateSpline(y[down], x[across], np.asarray(z)[np.ix_(down, across)], kx=degree, ky=degree)

    def at(x: Any, y: Any) -> np.ndarray:
        rows = spline(np.sort(y, axis=None), np.sort(x, axis=None))
        return rows[0] if len(rows) == 1 else rows

    return at


def get_feature_names(self: Any, *args: Any) -> list[str]:
    return self.get_feature_names_out(*args).tolist()


def mean_squared_error(y_true: Any, y_pred: Any, *, squared: bool = True, **kwargs: Any) -> Any:
    from sklearn import metrics

    return (metrics.mean_squared_error if squared else metrics.root_mean_squared_error)(y_true, y_pred, **kwargs)


def Imputer(missing_values: Any = "NaN", strategy: str = "mean", *, copy: bool = True) -> Any:
    from sklearn.impute import SimpleImputer

    missing = np.nan if missing_values == "NaN" else missing_values
    return SimpleImputer(missing_values=missing, strategy=strategy, copy=copy)


def compare_ssim(X: Any, Y: Any, *, multichannel: bool = False, data_range: Any = None, **kwargs: Any) -> Any:
    """Floats were taken to range from -1 to 1."""
    from skimage.metrics import structural_similarity

    if data_range is None and X.dtype.kind == "f":
        data_range = 2
    return structural_similarity(X, Y, channel_axis=-1 if multichannel else None, data_range=data_range, **kwargs)


def circle(r: float, c: float, radius: float, shape: Any = None) -> Any:
    from skimage.draw import disk

    return disk((r, c), radius, shape=shape)
