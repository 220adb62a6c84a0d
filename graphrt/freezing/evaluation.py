"""Runs part of a graph once, while loading."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from graphrt._arrays import aligned
from graphrt._tf import callables
from graphrt._tf.session import PrivateSession
from graphrt.freezing import safety
from graphrt.freezing.nodes import Nodes, node_name, tensor_name


class Evaluation:
    """A Session without TensorFlow's optimizer, which takes longer than the one run that it would speed up."""

    def __init__(self, nodes: Nodes, fetches: Sequence[str], threads: int | None = 1) -> None:
        needed = nodes.ancestors(fetches, control=True)
        safety.require_pure(nodes.among(needed))
        self._needed = needed
        self._weights = {f"{name}:0": aligned(value) for name, value in nodes.weights.items() if name in needed}
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(nodes.graph_def(needed), name="")
            self._fetches = [tf.identity(graph.get_tensor_by_name(tensor_name(fetch))).name for fetch in fetches]
        config = tf.compat.v1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
        self._session = PrivateSession(graph, "cpu", threads, config)

    def __call__(self, feeds: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        used = {tensor: value for tensor, value in feeds.items() if node_name(tensor) in self._needed} | self._weights
        try:
            return list(map(np.array, callables.bind(self._session, list(used), self._fetches)(tuple(used.values()))))
        except (tf.errors.OpError, RuntimeError) as error:
            raise self._session.explain(error, "run the model") from error

    def __enter__(self) -> Evaluation:
        return self

    def __exit__(self, *exception: object) -> None:
        self._session.close()
