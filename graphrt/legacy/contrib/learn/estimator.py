"""The Estimator of tf.contrib.learn, with fit(x, y), on top of tf.estimator."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.learn.config import RunConfig
from graphrt.legacy.contrib.tensors import Nest, Tensor


class NotFittedError(ValueError, AttributeError):
    """An estimator was asked for results before it had a checkpoint."""


class ModelFnOps(NamedTuple):
    mode: str
    predictions: Nest = None
    loss: Tensor = None
    train_op: Any = None
    eval_metric_ops: Any = None
    output_alternatives: Any = None  # Only for exporting, which this Estimator does not offer.
    training_chief_hooks: Any = None
    training_hooks: Any = None
    scaffold: Any = None


class MetricSpec(NamedTuple):
    """A metric such as tf.metrics.accuracy, and the keys of its inputs."""

    metric_fn: Callable[..., Any]
    prediction_key: str | None = None
    label_key: str | None = None
    weight_key: str | None = None

    def create_metric_ops(self, inputs: Nest, labels: Nest, predictions: Nest) -> Any:
        values = {"labels label targets target": _entry(labels, self.label_key),
                  "predictions prediction logits logit": _entry(predictions, self.prediction_key)}
        if self.weight_key:
            values["weights weight"] = inputs[self.weight_key]
        accepted = inspect.signature(self.metric_fn).parameters
        return self.metric_fn(**{name: value for names, value in values.items() for name in names.split()
                                 if name in accepted})


def _entry(values: Nest, key: str | None) -> Tensor:
    if key is not None:
        return values[key]
    if isinstance(values, dict) and len(values) > 1:
        raise InputError(f"A MetricSpec needs a key to choose among {sorted(values)}.")
    return next(iter(values.values())) if isinstance(values, dict) else values


def _input(x: Any, y: Any, input_fn: Any, batch_size: int | None, training: bool = False) -> Callable[[], Any]:
    if (x is None) == (input_fn is None) or (input_fn and not (y is None and batch_size is None)):
        raise InputError("Give either arrays (x, y and batch_size) or an input_fn.")
    if input_fn:
        return lambda: input_fn()  # Keeps tf.estimator from passing arguments to it.

    def arrays(given: Any, shape: Callable[[np.ndarray], np.ndarray]) -> Nest:
        if isinstance(given, dict):
            return {key: arrays(value, shape) for key, value in given.items()}
        return shape(np.array(list(given)) if isinstance(given, Iterator) else np.asarray(given))

    data = [arrays(x, lambda array: array[:, None] if array.ndim == 1 else array)]
    if y is not None:
        data.append(arrays(y, lambda array: array[:, 0] if array.shape[1:] == (1,) else array))
    counts = {len(array) for array in tf.nest.flatten(data)}
    if len(counts) != 1 or 0 in counts:
        raise InputError(f"x and y must have one number of rows, and at least one row, but have {sorted(counts)}.")
    (count,), whole = counts, tuple(data) if y is not None else data[0]

    def batches() -> Iterator[Nest]:
        shuffler = np.random.RandomState(42)
        for _ in itertools.count() if training else [0]:
            order = shuffler.permutation(count) if training else np.arange(count)
            for rows in np.split(order, range(batch_size or count, count, batch_size or count)):
                yield tf.nest.map_structure(lambda array, rows=rows: array[rows], whole)

    return lambda: tf.data.Dataset.from_generator(batches, output_signature=tf.nest.map_structure(
        lambda array: tf.TensorSpec((None, *array.shape[1:]), tf.as_dtype(array.dtype)), whole))


class _StopIfInputIsConstant(tf.train.SessionRunHook):
    """An input_fn that returns constants would be predicted on for ever."""

    def begin(self) -> None:
        iterates = any(op.type.startswith("IteratorGetNext") for op in tf.get_default_graph().get_operations())
        self._constant = not (iterates or tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS))

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._constant:
            run_context.request_stop()


class Estimator:
    """model_fn(features, labels, ...) returns ModelFnOps or (predictions, loss, train_op)."""

    def __init__(self, model_fn: Any = None, model_dir: str | None = None, config: Any = None, params: Any = None,
                 feature_engineering_fn: Any = None) -> None:
        if model_fn is None:
            raise InputError("An Estimator needs a model_fn.")
        self._model_fn, self.params, self._metrics = model_fn, params, dict[str, Any]()
        self._engineer = feature_engineering_fn or (lambda features, labels: (features, labels))
        self._core = tf.estimator.Estimator(self._build, model_dir, config or RunConfig())
        self.model_dir, self.config = self._core.model_dir, self._core.config
        self.get_variable_names, self.get_variable_value = self._core.get_variable_names, self._core.get_variable_value

    def _build(self, features: Nest, labels: Nest, mode: str) -> Any:
        features, labels = self._engineer(features, labels)
        offered = {"mode": mode, "params": self.params, "config": self.config, "model_dir": self.model_dir}
        wanted = inspect.signature(self._model_fn).parameters
        built = self._model_fn(features, labels, **{name: offered[name] for name in offered if name in wanted})
        if not isinstance(built, ModelFnOps):
            built = ModelFnOps(mode, *built)
        metrics = dict(built.eval_metric_ops or {})
        if mode == tf.estimator.ModeKeys.EVAL:
            for name, spec in self._metrics.items():
                spec = spec if isinstance(spec, MetricSpec) else MetricSpec(spec)
                metrics[name] = spec.create_metric_ops(features, labels, built.predictions)
        return tf.estimator.EstimatorSpec(
            mode, built.predictions, built.loss, built.train_op, metrics, export_outputs={}, scaffold=built.scaffold,
            training_chief_hooks=built.training_chief_hooks, training_hooks=built.training_hooks)

    def _trained(self, checkpoint_path: str | None = None) -> Any:
        if not (checkpoint_path or self._core.latest_checkpoint()):
            raise NotFittedError(f"There is no checkpoint in {self.model_dir}. Call fit() first.")
        return self._core

    def fit(self, x: Any = None, y: Any = None, input_fn: Any = None, steps: int | None = None,
            batch_size: int | None = None, monitors: Any = None, max_steps: int | None = None) -> Estimator:
        self._core.train(_input(x, y, input_fn, batch_size, training=True), monitors, steps, max_steps)
        return self

    def partial_fit(self, x: Any = None, y: Any = None, input_fn: Any = None, steps: int = 1,
                    batch_size: int | None = None, monitors: Any = None) -> Estimator:
        return self.fit(x, y, input_fn, steps, batch_size, monitors)

    def evaluate(self, x: Any = None, y: Any = None, input_fn: Any = None, *, batch_size: int | None = None,
                 steps: int | None = None, metrics: Any = None, name: str | None = None,
                 checkpoint_path: str | None = None, hooks: Any = None) -> dict[str, Any]:
        self._metrics = metrics or {}
        return dict(self._trained(checkpoint_path).evaluate(_input(x, y, input_fn, batch_size), steps, hooks,
                                                            checkpoint_path, name))

    def predict(self, x: Any = None, input_fn: Any = None, batch_size: int | None = None, outputs: Any = None,
                as_iterable: bool = True) -> Any:
        rows = self._trained().predict(_input(x, None, input_fn, batch_size), outputs, [_StopIfInputIsConstant()])
        return rows if as_iterable else tf.nest.map_structure(lambda *parts: np.array(parts), *rows)


class SKCompat:
    """An Estimator with scikit-learn's fit, score and predict."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator

    def fit(self, x: Any, y: Any, batch_size: int = 128, steps: int | None = None, max_steps: int | None = None,
            monitors: Any = None) -> SKCompat:
        self._estimator.fit(x, y, None, steps, batch_size, monitors, max_steps)
        return self

    def score(self, x: Any, y: Any, batch_size: int = 128, steps: int | None = None, metrics: Any = None,
              name: str | None = None) -> dict[str, Any]:
        return self._estimator.evaluate(x, y, batch_size=batch_size, steps=steps, metrics=metrics, name=name)

    def predict(self, x: Any, batch_size: int = 128, outputs: Any = None) -> Any:
        return Estimator.predict(self._estimator, x, None, batch_size, outputs, as_iterable=False)
