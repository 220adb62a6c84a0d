"""Times an encoder's model on every engine, and on plain Session.run."""

from __future__ import annotations

import dataclasses
import functools
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from graphrt.errors import GraphrtError
from graphrt.loading.encoder import Encoder
from graphrt.model import engines
from graphrt.model.engines.base import Engine
from graphrt.model.engines.choosing import seconds_per_call
from graphrt.model.model import FrozenModel
from graphrt.model.noise import Noise
from graphrt.spec import probe_values


class Row(NamedTuple):
    name: str
    latency: float
    per_second: float
    difference: float | None  # From plain Session.run. None for a sampled output.


class PlainSession(Engine):
    """What a user would write by hand."""

    def __init__(self, model: FrozenModel, threads: int | None) -> None:
        super().__init__(model)
        with tf.Graph().as_default():
            graph_def = tf.compat.v1.GraphDef.FromString(model.graph)
            self._input, self._output = tf.import_graph_def(graph_def, return_elements=[model.input, model.output])
            config = tf.compat.v1.ConfigProto(device_count={"GPU": 0}, intra_op_parallelism_threads=threads or 0)
            self._session = tf.compat.v1.Session(config=config)

    def run(self, value: np.ndarray, noise: Noise) -> np.ndarray:
        return np.asarray(self._session.run(self._output, {self._input: value}))

    def close(self) -> None:
        self._session.close()


def compare_engines(encoder: Encoder, batch: int) -> tuple[list[Row], list[str]]:
    """A row for each engine that can run the model, plain Session.run first, and the reasons of those that can't."""
    model, settings, noise = encoder._require_model(), encoder._settings, Noise()
    running: dict[str, Engine] = {"sess.run": PlainSession(model, settings.threads)}
    refusals = []
    for name in engines.ENGINES:
        try:
            running[name] = engines.choose(model, dataclasses.replace(settings, engine=name))[1]
        except GraphrtError as error:
            refusals.append(str(error))
    observations = probe_values(model.input_spec, batch, model.trial_size)
    singles = [functools.partial(engine.one, observations[0, ...], noise) for engine in running.values()]
    batches = [functools.partial(engine.batch, observations, noise) for engine in running.values()]
    results = [call().astype(float) for call in batches]
    times = zip(seconds_per_call(singles, 15, 0.02), seconds_per_call(batches, 7, 0.02), strict=True)
    rows = [
        Row(name, latency, batch / seconds, None if model.sampled else float(np.abs(result - results[0]).max()))
        for name, (latency, seconds), result in zip(running, times, results, strict=True)
    ]
    for engine in running.values():
        engine.close()
    return rows, refusals
