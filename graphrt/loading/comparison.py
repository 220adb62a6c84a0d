"""Times an encoder's model on every engine, and on plain Session.run."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from graphrt.errors import GraphrtError
from graphrt.freezing.nodes import Nodes
from graphrt.loading.encoder import Encoder
from graphrt.model.engines import choosing, trials
from graphrt.model.engines.base import Engine
from graphrt.model.engines.starting import ENGINES
from graphrt.model.engines.timing import seconds_per_call
from graphrt.model.model import Model
from graphrt.model.noise import Noise
from graphrt.preprocessing.function import runner_of


class Row(NamedTuple):
    name: str
    latency: float
    per_second: float
    difference: float | None  # From plain Session.run. None for a sampled output.


class PlainSession(Engine):
    """What a user would write by hand."""

    def __init__(self, model: Model, threads: int | None) -> None:
        super().__init__(model)
        nodes = Nodes.parse(model.graph, model.weights)
        nodes.embed_weights()
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(nodes.graph_def(), name="")
            config = tf.compat.v1.ConfigProto(device_count={"GPU": 0}, intra_op_parallelism_threads=threads or 0)
            self._session = tf.compat.v1.Session(config=config)
        self._feeds = list(map(graph.get_tensor_by_name, model.feeds))
        self._fetches = list(map(graph.get_tensor_by_name, model.fetches))

    def run(self, values: tuple[np.ndarray, ...], noise: Noise) -> Sequence[np.ndarray]:
        return self._session.run(self._fetches, dict(zip(self._feeds, values, strict=True)))

    def close(self) -> None:
        self._session.close()


def compare_engines(encoder: Encoder, batch: int) -> tuple[list[Row], list[str]]:
    """A row for each engine that can run the model, plain Session.run first, and the reasons of those that can't."""
    runner, noise = runner_of(encoder), Noise()
    model, settings = runner.session().model, runner.settings
    running: dict[str, Engine] = {"sess.run": PlainSession(model, settings.threads)}
    refusals = []
    for name in ENGINES:
        try:
            running[name] = choosing.choose(model, dataclasses.replace(settings, engine=name))[1]
        except GraphrtError as error:
            refusals.append(str(error))
    singles = [choosing.timed_call(engine, 1) for engine in running.values()]
    batches = [functools.partial(engine.rows, trials.example(model, batch), noise) for engine in running.values()]
    results = [np.concatenate(call(), axis=None, dtype=float) for call in batches]
    times = zip(seconds_per_call(singles, 15, 0.02), seconds_per_call(batches, 7, 0.02), strict=True)
    rows = [
        Row(name, latency, batch / seconds, None if model.sampled else float(np.abs(result - results[0]).max()))
        for name, (latency, seconds), result in zip(running, times, results, strict=True)
    ]
    for engine in running.values():
        engine.close()
    return rows, refusals
