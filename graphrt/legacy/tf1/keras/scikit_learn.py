"""keras.wrappers.scikit_learn: a function that builds a model, as a scikit-learn estimator."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from tf_keras.src.engine import training_v1
from tf_keras.src.utils import np_utils

_METHODS = (training_v1.Model.fit, training_v1.Model.predict, training_v1.Model.evaluate)


class BaseWrapper:
    _estimator_type: str | None = None
    model: Any

    def __init__(self, build_fn: Any = None, **sk_params: Any) -> None:
        self.build_fn, self.sk_params = build_fn, sk_params
        self.check_params(sk_params)

    def _builder(self) -> Any:
        return self.build_fn or self

    def check_params(self, params: dict[str, Any]) -> None:
        known = {name for function in (self._builder(), *_METHODS) for name in inspect.signature(function).parameters}
        # Keras 2.2 let nb_epoch through, to no effect.
        if unknown := params.keys() - known - {"nb_epoch"}:
            raise ValueError(f"Neither build_fn nor fit, predict or evaluate takes {', '.join(sorted(unknown))}.")

    def get_params(self, **params: Any) -> dict[str, Any]:
        return {**self.sk_params, "build_fn": self.build_fn}

    def set_params(self, **params: Any) -> BaseWrapper:
        self.check_params(params)
        self.sk_params.update(params)
        return self

    def filter_sk_params(self, fn: Callable[..., Any], override: dict[str, Any] | None = None) -> dict[str, Any]:
        taken = inspect.signature(fn).parameters
        return {**{name: value for name, value in self.sk_params.items() if name in taken}, **(override or {})}

    def fit(self, x: Any, y: Any, **kwargs: Any) -> Any:
        self.model = self._builder()(**self.filter_sk_params(self._builder()))
        options = {**copy.deepcopy(self.filter_sk_params(training_v1.Model.fit)), **kwargs}
        return self.model.fit(x, self._targets(y), **options)

    def _targets(self, y: Any) -> Any:
        loss = getattr(self.model.loss, "__name__", self.model.loss)
        return np_utils.to_categorical(y) if loss == "categorical_crossentropy" and np.ndim(y) != 2 else y

    def _predict(self, x: Any, options: dict[str, Any]) -> Any:
        return self.model.predict(x, **self.filter_sk_params(training_v1.Model.predict, options))

    def _scores(self, x: Any, y: Any, options: dict[str, Any]) -> dict[str, float]:
        scores = self.model.evaluate(x, y, **self.filter_sk_params(training_v1.Model.evaluate, options))
        return dict(zip(self.model.metrics_names, np.atleast_1d(scores), strict=True))

    def __sklearn_tags__(self) -> Any:
        """scikit-learn asks for these since 1.6."""
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

        kind = self._estimator_type
        return Tags(kind, TargetTags(required=True), classifier_tags=ClassifierTags() if kind == "classifier" else None,
                    regressor_tags=RegressorTags() if kind == "regressor" else None)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model")


class KerasClassifier(BaseWrapper):
    _estimator_type = "classifier"

    def fit(self, x: Any, y: Any, **kwargs: Any) -> Any:
        y = np.asarray(y)
        if y.ndim == 2 and y.shape[1] > 1:
            self.classes_ = np.arange(y.shape[1])
        else:
            self.classes_ = np.unique(y)
            y = np.searchsorted(self.classes_, y)
        self.n_classes_ = len(self.classes_)
        return super().fit(x, y, **kwargs)

    def predict(self, x: Any, **kwargs: Any) -> Any:
        scores = self._predict(x, kwargs)
        return self.classes_[scores.argmax(-1) if scores.shape[-1] > 1 else (scores > 0.5).astype(int)]

    def predict_proba(self, x: Any, **kwargs: Any) -> Any:
        scores = self._predict(x, kwargs)
        return np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores

    def score(self, x: Any, y: Any, **kwargs: Any) -> float:
        scores = self._scores(x, self._targets(np.searchsorted(self.classes_, y)), kwargs)
        if "acc" not in scores:
            raise ValueError("The score is the accuracy. Pass metrics=['accuracy'] to the model's compile().")
        return scores["acc"]


class KerasRegressor(BaseWrapper):
    _estimator_type = "regressor"

    def predict(self, x: Any, **kwargs: Any) -> Any:
        return np.squeeze(self._predict(x, kwargs))

    def score(self, x: Any, y: Any, **kwargs: Any) -> float:
        return -self._scores(x, y, kwargs)["loss"]
