"""The linear and deep models of tf.contrib.learn. Unlike tf.estimator's, they average the loss over the batch."""

from __future__ import annotations

import math
from typing import Any

import tensorflow.compat.v1 as tf
import tf_slim

from graphrt.errors import InputError
from graphrt.legacy.contrib.learn.columns import RealValuedColumn
from graphrt.legacy.contrib.learn.estimator import Estimator, ModelFnOps
from graphrt.legacy.contrib.tensors import Nest, Tensor


class _Canned(Estimator):
    """A network (_logits and _train) under a head (_predictions, _losses and _report)."""

    _SCOPE: str
    _DEFAULT_OUTPUT: str
    _logits: Any
    _train: Any
    _predictions: Any
    _losses: Any
    _report: Any

    def __init__(self, outputs: int, feature_columns: Any, model_dir: str | None = None, *,
                 weight_column_name: str | None = None, optimizer: Any = None, gradient_clip_norm: float | None = None,
                 config: Any = None, feature_engineering_fn: Any = None) -> None:
        super().__init__(self._model, model_dir, config, None, feature_engineering_fn)
        self._outputs, self._columns, self._weight_column = outputs, list(feature_columns), weight_column_name
        self._optimizer, self._clip_norm = optimizer, gradient_clip_norm
        kinds = {isinstance(column, RealValuedColumn) for column in self._columns}
        if len(kinds) != 1:
            raise InputError("feature_columns must be either real_valued_columns or columns from tf.feature_column.")
        self._numeric = sorted(self._columns, key=lambda column: column.column_name) if True in kinds else []

    def _model(self, features: Nest, labels: Tensor, mode: str) -> ModelFnOps:
        shards = tf.min_max_variable_partitioner(self.config.num_ps_replicas)
        with tf.variable_scope(self._SCOPE, partitioner=shards):
            logits = self._logits(features, mode == "train")
            predictions = self._predictions(logits)
            if mode == "infer":
                return ModelFnOps(mode, predictions)
            weights = 1.0
            if self._weight_column:
                weights = tf.reshape(tf.cast(features[self._weight_column], tf.float32), [-1, 1])
            losses = self._losses(logits, labels)
            loss = tf.reduce_mean(losses * weights)
            if mode == "train":
                return ModelFnOps(mode, predictions, loss, self._train(loss))
        average = tf.reduce_sum(losses * weights) / tf.reduce_sum(tf.ones_like(losses) * weights)
        return ModelFnOps(mode, predictions, average, None, self._report(predictions, labels, weights))

    def _predict(self, key: str, x: Any, input_fn: Any, batch_size: int | None, as_iterable: bool) -> Any:
        found = Estimator.predict(self, x, input_fn, batch_size, [key], as_iterable)
        return (row[key] for row in found) if as_iterable else found[key]

    def predict(self, x: Any = None, input_fn: Any = None, batch_size: int | None = None, outputs: Any = None,
                as_iterable: bool = True) -> Any:
        if outputs:
            return super().predict(x, input_fn, batch_size, outputs, as_iterable)
        return self._predict(self._DEFAULT_OUTPUT, x, input_fn, batch_size, as_iterable)


class _Classifier(_Canned):
    _DEFAULT_OUTPUT = "classes"

    def __init__(self, feature_columns: Any, model_dir: str | None = None, n_classes: int = 2, **options: Any) -> None:
        if n_classes < 2:
            raise InputError(f"n_classes must be at least 2, but is {n_classes}.")
        super().__init__(1 if n_classes == 2 else n_classes, feature_columns, model_dir, **options)

    def _per_class(self, logits: Tensor) -> Tensor:
        return tf.pad(logits, [[0, 0], [1, 0]]) if self._outputs == 1 else logits

    def _predictions(self, logits: Tensor) -> dict[str, Tensor]:
        scores = self._per_class(logits)
        found = {"logits": logits, "probabilities": tf.nn.softmax(scores), "classes": tf.argmax(scores, 1)}
        return {**found, "logistic": tf.sigmoid(logits)} if self._outputs == 1 else found

    def _losses(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self._outputs == 1:
            truth = tf.reshape(tf.cast(labels, tf.float32), [-1, 1])
            return tf.nn.sigmoid_cross_entropy_with_logits(labels=truth, logits=logits)
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=tf.reshape(labels, [-1]), logits=logits)[:, None]

    def _report(self, predictions: dict[str, Tensor], labels: Tensor, weights: Tensor) -> dict[str, Any]:
        labels = tf.reshape(labels, [-1, 1])
        report = {"accuracy": tf.metrics.accuracy(labels, predictions["classes"][:, None], weights)}
        if self._outputs == 1:
            report["auc"] = tf.metrics.auc(labels, predictions["logistic"], weights)
        return report

    def predict_classes(self, x: Any = None, input_fn: Any = None, batch_size: int | None = None,
                        as_iterable: bool = True) -> Any:
        return self._predict("classes", x, input_fn, batch_size, as_iterable)

    def predict_proba(self, x: Any = None, input_fn: Any = None, batch_size: int | None = None,
                      as_iterable: bool = True) -> Any:
        return self._predict("probabilities", x, input_fn, batch_size, as_iterable)


class _Regressor(_Canned):
    _DEFAULT_OUTPUT = "scores"

    def __init__(self, feature_columns: Any, model_dir: str | None = None, *, label_dimension: int = 1,
                 **options: Any) -> None:
        super().__init__(label_dimension, feature_columns, model_dir, **options)

    def _predictions(self, logits: Tensor) -> dict[str, Tensor]:
        return {"scores": logits[:, 0] if self._outputs == 1 else logits}

    def _losses(self, logits: Tensor, labels: Tensor) -> Tensor:
        return (logits - tf.reshape(tf.cast(labels, tf.float32), tf.shape(logits))) ** 2

    def _report(self, predictions: dict[str, Tensor], labels: Tensor, weights: Tensor) -> dict[str, Any]:
        return {}

    def predict_scores(self, x: Any = None, input_fn: Any = None, batch_size: int | None = None,
                       as_iterable: bool = True) -> Any:
        return self._predict("scores", x, input_fn, batch_size, as_iterable)


class _Linear(_Canned):
    _SCOPE = "linear"

    def _logits(self, features: Nest, training: bool) -> Tensor:
        if not self._numeric:
            return tf.feature_column.linear_model(features, self._columns, self._outputs)
        terms = []
        for column in self._numeric:
            shape = [column.dimension, self._outputs]
            terms.append(column.read(features) @ tf.get_variable(f"{column.column_name}/weight", shape,
                                                                 initializer=tf.zeros_initializer()))
        return tf.add_n(terms) + tf.get_variable("bias_weight", [self._outputs], initializer=tf.zeros_initializer())

    def _train(self, loss: Tensor) -> Any:
        optimizer = self._optimizer or tf.train.FtrlOptimizer(min(0.2, 1 / math.sqrt(len(self._columns))))
        if isinstance(optimizer, str):
            optimizer = tf_slim.OPTIMIZER_CLS_NAMES[optimizer](learning_rate=0.2)
        optimizer = optimizer() if callable(optimizer) else optimizer
        gradients, variables = zip(*optimizer.compute_gradients(loss), strict=True)
        if self._clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, self._clip_norm)
        return optimizer.apply_gradients(zip(gradients, variables, strict=True), tf.train.get_global_step())


class _Deep(_Canned):
    _SCOPE = "dnn"

    def __init__(self, hidden_units: Any, *args: Any, activation_fn: Any = tf.nn.relu, dropout: float | None = None,
                 **options: Any) -> None:
        super().__init__(*args, **options)
        self._hidden_units, self._dropout = hidden_units, dropout
        self._activation = getattr(tf.nn, activation_fn) if isinstance(activation_fn, str) else activation_fn

    def _logits(self, features: Nest, training: bool) -> Tensor:
        with tf.variable_scope("input_from_feature_columns"):
            net = (tf.concat([column.read(features) for column in self._numeric], 1) if self._numeric
                   else tf.feature_column.input_layer(features, self._columns))
        for depth, units in enumerate(self._hidden_units):
            net = tf_slim.fully_connected(net, units, self._activation, scope=f"hiddenlayer_{depth}")
            if training and self._dropout is not None:
                net = tf.nn.dropout(net, rate=self._dropout)
        return tf_slim.fully_connected(net, self._outputs, None, scope="logits")

    def _train(self, loss: Tensor) -> Any:
        optimizer = self._optimizer() if callable(self._optimizer) else self._optimizer or "Adagrad"
        return tf_slim.optimize_loss(loss, tf.train.get_global_step(), 0.05, optimizer, clip_gradients=self._clip_norm,
                                     name=self._SCOPE, summaries=[])


class LinearClassifier(_Linear, _Classifier):
    pass


class LinearRegressor(_Linear, _Regressor):
    pass


class DNNClassifier(_Deep, _Classifier):
    pass


class DNNRegressor(_Deep, _Regressor):
    pass
