"""Functions and classes that still exist, but whose parameters were renamed, dropped or made keyword-only."""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Callable
from importlib import metadata
from types import ModuleType
from typing import Any

from packaging.version import Version

from graphrt._patching import hooks
from graphrt._patching.missing import unsupported
from graphrt._patching.patches import patch

Keywords = dict[str, Any]
# Takes the value of an old parameter, and gives the parameters that mean the same today.
Rule = Callable[[Any], Keywords]


def _to(name: str) -> Rule:
    return lambda value: {name: value}


def _if(**today: object) -> Rule:
    return lambda value: today if value else {}


def _as(name: str, convert: Callable[[Any], object]) -> dict[str, Rule]:
    """For a parameter that kept its name and takes fewer values."""
    return {name: lambda value: {name: convert(value)}}


def _renaming(name: str, today: Keywords) -> dict[str, Rule]:
    return _as(name, lambda value: today.get(value, value) if isinstance(value, str) else value)


def _array(value: Any) -> Any:
    return importlib.import_module("numpy").asarray(value)


def _vector(value: Any) -> Any:
    return _array(value).reshape(-1) if _array(value).squeeze().ndim < 2 else value


def _multi_class(kind: str) -> Keywords:
    if kind == "ovr":
        raise unsupported("LogisticRegression(multi_class='ovr')", "Wrap it in sklearn.multiclass.OneVsRestClassifier.")
    return {}


def _penalty(name: str | None) -> Keywords:
    solver = {"solver": "liblinear"} if name == "l1" else {}
    if Version(metadata.version("scikit-learn")) < Version("1.8"):
        return {"penalty": name, **solver}
    if name in (None, "none"):
        raise unsupported("LogisticRegression(penalty='none')", "Pass C=numpy.inf instead.")
    return {} if name == "elasticnet" else {"l1_ratio": {"l1": 1, "l2": 0}[str(name)], **solver}


# For parameters that only steered speed, warnings or nothing.
_DROP = _if()
_CHANNELS = {"multichannel": _if(channel_axis=-1)}
_FOOTPRINT = {"selem": _to("footprint")}
_LOG_SCALE = {f"{old}{axis}": _to(new) for axis in "xy" for old, new in (
    ("base", "base"), ("subs", "subs"), ("nonpos", "nonpositive"), ("linthresh", "linthresh"),
)}
_SAVEFIG = {
    **dict.fromkeys(("frameon", "papertype", "optimize", "progressive", "figsize", "additional_artists"), _DROP),
    "quality": lambda quality: {"pil_kwargs": {"quality": quality}} if quality else {},
}
_K_MEANS = {
    "n_jobs": _DROP, "precompute_distances": _DROP,
    "algorithm": lambda name: {"algorithm": "lloyd" if name in ("auto", "full") else name},
}
_PLOTS = {
    "annotate": {"s": _to("text")},
    "boxplot": {"labels": _to("tick_labels")},
    "stem": {"use_line_collection": _DROP},
    "imshow": {  # Any origin but "upper" meant "lower".
        "shape": _DROP, "imlim": _DROP, **_as("origin", lambda side: side if side in (None, "upper") else "lower"),
    },
    "bar": {"left": _to("x")},
    "scatter": _renaming("edgecolors", {"": "none"}),
    **dict.fromkeys(("loglog", "semilogx", "semilogy"), _LOG_SCALE),
}

# A name with a dot is a method. An empty entry only lets keyword-only parameters go by position.
CHANGES: dict[str, dict[str, dict[str, Rule]]] = {
    "matplotlib": {"use": {"warn": _DROP}},
    "matplotlib.axes": {
        **{f"Axes.{name}": rules for name, rules in _PLOTS.items()},
        "Axes.grid": {"b": _to("visible")}, "Axes.set_xscale": _LOG_SCALE, "Axes.set_yscale": _LOG_SCALE,
        "Axes.set_adjustable": _renaming("adjustable", {"box-forced": "box"}),
    },
    "matplotlib.collections": {"PatchCollection": {}},
    "matplotlib.patches": {"Arc": {}, "Ellipse": {}, "Polygon": {}, "Rectangle": {}},
    "matplotlib.figure": {"Figure.savefig": _SAVEFIG, "Figure.tight_layout": {}},
    "matplotlib.pyplot": {
        **_PLOTS, "savefig": _SAVEFIG, "tight_layout": {}, "xscale": _LOG_SCALE, "yscale": _LOG_SCALE,
        "show": {}, "subplots": {},
    },
    "scipy.linalg": {
        "solve": {"sym_pos": _if(assume_a="pos")},
        "pinv": {"rcond": _to("rtol"), "cond": _to("rtol")},
        **dict.fromkeys(("eigh", "eigvalsh"), {"eigvals": _to("subset_by_index"), "turbo": _DROP}),
    },
    "scipy.optimize": {"minimize": _as("x0", lambda start: _array(start).astype(float).ravel())},
    "scipy.signal": {
        "firwin": {"nyq": lambda nyquist: {"fs": 2 * nyquist}},
        **dict.fromkeys(("get_window", "istft", "spectrogram", "stft"), _renaming("window", {"hanning": "hann"})),
    },
    "scipy.spatial.distance": dict.fromkeys(
        ("cityblock", "cosine", "euclidean", "minkowski", "sqeuclidean"), _as("u", _vector) | _as("v", _vector)
    ),
    "scipy.sparse.linalg": dict.fromkeys(("bicg", "bicgstab", "cg", "gmres", "lgmres", "minres"), {"tol": _to("rtol")}),
    "skimage.filters": {"median": _FOOTPRINT},
    "skimage.io": {"imread": {"as_grey": _to("as_gray")}},
    "skimage.metrics": {"structural_similarity": _CHANNELS},
    "skimage.morphology": dict.fromkeys(
        ("binary_closing", "binary_dilation", "binary_erosion", "binary_opening", "closing", "dilation", "erosion",
         "opening"), _FOOTPRINT,
    ),
    "skimage.transform": {"pyramid_gaussian": _CHANNELS, "pyramid_reduce": _CHANNELS},
    "sklearn.cluster": {"KMeans": _K_MEANS, "DBSCAN": {}, "AgglomerativeClustering": {"affinity": _to("metric")}},
    "sklearn.datasets": dict.fromkeys(("make_circles", "make_moons", "make_s_curve", "make_swiss_roll"), {}),
    "sklearn.linear_model": {
        "LinearRegression": {"normalize": _DROP},
        "LogisticRegression": {
            "multi_class": _multi_class,
            "penalty": _penalty,
        },
        "SGDClassifier": _renaming("loss", {"log": "log_loss"}),
    },
    "sklearn.manifold": {"TSNE": {"n_iter": _to("max_iter")}},
    "sklearn.metrics": {
        **dict.fromkeys((
            "accuracy_score", "average_precision_score", "classification_report", "confusion_matrix", "f1_score",
            "precision_recall_fscore_support", "precision_score", "recall_score", "roc_auc_score", "roc_curve",
        ), {}),
        "make_scorer": {
            "needs_proba": _if(response_method="predict_proba"),
            "needs_threshold": _if(response_method=("decision_function", "predict_proba")),
        },
        "precision_recall_curve": {"probas_pred": _to("y_score")},
    },
    "sklearn.model_selection": {"KFold": {}, "StratifiedKFold": {}, "StratifiedShuffleSplit": {}},
    "sklearn.preprocessing": {
        "OneHotEncoder": {"sparse": _to("sparse_output")}, "MultiLabelBinarizer": {}, "label_binarize": {},
        "normalize": {}, "scale": {}, "LabelBinarizer": {}, "MinMaxScaler": _as("feature_range", tuple),
    },
    **dict.fromkeys(("sklearn.utils", "sklearn.utils.class_weight"), {"compute_class_weight": _as("classes", _array)}),
}
# Where a default changed the results.
_DEFAULTS: dict[str, Keywords] = {
    "KMeans": {"n_init": 10},
    "TSNE": {"init": "random", "learning_rate": 200.0},
}


def restore() -> None:
    for module, changes in CHANGES.items():
        hooks.after_import(module, functools.partial(_restore_in, changes))


def _restore_in(changes: dict[str, dict[str, Rule]], module: ModuleType) -> None:
    for path, rules in changes.items():
        holder, _, name = path.rpartition(".")
        owner = getattr(module, holder) if holder else module
        if isinstance(vars(owner).get(name), type):
            owner, name = vars(owner)[name], "__init__"
        wrap = functools.partial(_taking_old, owner, name, rules, _DEFAULTS.get(path, {}))
        patch(owner, name, wrap=wrap, why="Takes its old arguments.", old_only=True)


def _taking_old(owner: object, name: str, rules: dict[str, Rule], defaults: Keywords, found: object) -> object:
    function = found if callable(found) else getattr(owner, name)  # Some packages load a function on first use.
    parameters = inspect.signature(function).parameters.values()
    positional = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    takes_any_number = any(each.kind is each.VAR_POSITIONAL for each in parameters)
    keyword_only = [] if takes_any_number else [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(positional) < len(args) <= len(positional) + len(keyword_only):
            kwargs.update(zip(keyword_only, args[len(positional):], strict=False))
            args = args[:len(positional)]
        for old in rules.keys() & kwargs.keys():
            kwargs = rules[old](kwargs.pop(old)) | kwargs
        for place, name in enumerate(positional[:len(args)]):
            if name in rules:
                args = (*args[:place], rules[name](args[place]).get(name, args[place]), *args[place + 1:])
        return function(*args, **defaults | kwargs)

    return call
