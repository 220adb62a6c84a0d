import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.contrib import layers, learn

from .probe import case, cases, numbers

X = numbers("x", 7, 3).astype(np.float64)
CLASSES = np.array([0, 1, 2, 1, 0, 2, 1])


def _checkpoint(model):
    """The model's variables. The optimizer's have other names than in 1.15."""
    names = [name for name in model.get_variable_names() if name.endswith(("weight", "weights", "biases"))]
    return [f"{name} {np.shape(model.get_variable_value(name))}" for name in sorted(names)]


@cases(
    two_classes=(learn.LinearClassifier, {}, CLASSES % 2, ["loss", "accuracy", "auc"]),
    regression=(learn.LinearRegressor, {"gradient_clip_norm": 0.3}, X[:, :1] * 2, ["loss", "global_step"]),
)
def linear(variant):
    kind, options, y, measures = variant

    def run(_):
        with tempfile.TemporaryDirectory() as folder:
            model = kind(learn.infer_real_valued_columns_from_input(X), folder, **options)
            report = model.fit(X, y, steps=5, batch_size=3).evaluate(X, y)
            return _checkpoint(model), [report[name] for name in measures], list(model.predict(X))

    return run


@case
def deep():
    def constants():
        return {"a": tf.constant(X[:, :2]), "b": tf.constant(X[:, 2])}, tf.constant(CLASSES)

    def run(_):
        columns = [layers.real_valued_column("b"), layers.real_valued_column("a", dimension=2)]
        with tempfile.TemporaryDirectory() as folder:
            model = learn.DNNClassifier([16], columns, folder, n_classes=3, config=learn.RunConfig(tf_random_seed=1),
                                        optimizer=tf.train.AdamOptimizer(0.05))
            return _checkpoint(model.fit(input_fn=constants, steps=150)), list(model.predict(input_fn=constants))

    return run


@case
def k_means():
    def run(_):
        with tempfile.TemporaryDirectory() as folder:
            model = tf.contrib.factorization.KMeansClustering(3, folder, use_mini_batch=False, random_seed=2)
            return model.train(lambda: tf.constant(numbers("points", 30, 2)), steps=3).cluster_centers()

    return run


@case
def own_model():
    def model(features, labels, mode, params):
        guess = tf.reduce_sum(features * tf.get_variable("w", initializer=np.ones(3)), 1)
        if mode == learn.ModeKeys.INFER:
            return learn.ModelFnOps(mode, {"guess": guess})
        loss = tf.reduce_mean((guess - labels) ** 2)
        return {"guess": guess}, loss, layers.optimize_loss(loss, tf.train.get_global_step(), params["rate"], "SGD")

    def run(_):
        with tempfile.TemporaryDirectory() as folder:
            wrapped = learn.SKCompat(learn.Estimator(model, folder, params={"rate": 0.3})).fit(X, X[:, 0], steps=3)
            error = {"error": learn.MetricSpec(tf.metrics.mean_absolute_error, "guess")}
            return wrapped.score(X, X[:, 0], metrics=error), wrapped.predict(X, batch_size=4)

    return run
