"""K-means, which moved into TensorFlow and lost its `random_seed` on the way."""

from __future__ import annotations

from typing import Any
from unittest import mock

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import clustering_ops

from graphrt.legacy.contrib.tensors import Tensor


def _mini_batch_step(self: Any, inputs: list[Tensor], assignments: list[Tensor], centres: Any, counts: Any) -> Any:
    """Moves each centre to the mean of all the points it has had.

    TensorFlow's own reads the counts while it adds to them. 1.15 happened to read first, and today's does not.
    """
    points, nearest = tf.concat(inputs, 0), tf.concat([tf.reshape(part, [-1]) for part in assignments], 0)
    arrivals = tf.unsorted_segment_sum(tf.ones_like(nearest, counts.dtype.base_dtype), nearest, tf.shape(counts)[0])
    pull = tf.unsorted_segment_sum(points - tf.gather(centres, nearest), nearest, tf.shape(counts)[0])
    move = tf.div_no_nan(pull, tf.cast(counts + arrivals, points.dtype)[:, None])
    with tf.control_dependencies([move]):
        return tf.group(tf.assign_add(counts, arrivals), tf.assign_add(centres, move))


clustering_ops.KMeans._mini_batch_training_op = _mini_batch_step  # On the base class, which KMeansClustering uses.


class KMeans(clustering_ops.KMeans):
    def __init__(self, inputs: Any, num_clusters: Any, initial_clusters: Any = "random",
                 distance_metric: str = "squared_euclidean", use_mini_batch: bool = False,
                 mini_batch_steps_per_iteration: int = 1, random_seed: int = 0, kmeans_plus_plus_num_retries: int = 2,
                 kmc2_chain_length: int = 200) -> None:
        super().__init__(inputs, num_clusters, initial_clusters, distance_metric, use_mini_batch,
                         mini_batch_steps_per_iteration, random_seed, kmeans_plus_plus_num_retries, kmc2_chain_length)
        self._seed = random_seed  # Today's class takes the graph's seed instead.


def __getattr__(name: str) -> Any:
    """Builds KMeansClustering on demand, because tf.estimator is slow to import."""
    if name != "KMeansClustering":
        raise AttributeError(name)

    class KMeansClustering(tf.estimator.experimental.KMeans):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            if len(args) < 5:
                kwargs["seed"] = kwargs.pop("random_seed", 0)
            super().__init__(*args, **kwargs)
            build: Any = vars(self)["_model_fn"]

            def build_with_our_seed(features: Any, mode: str, config: Any) -> Any:
                with mock.patch.object(clustering_ops, "KMeans", KMeans):
                    return build(features, mode, config)

            self._model_fn = build_with_our_seed

    return globals().setdefault(name, KMeansClustering)
