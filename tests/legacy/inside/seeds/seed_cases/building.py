"""Evaluates the lines of pieces.py in a seeded graph."""

import contextlib
import itertools
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.contrib import layers, slim

from . import pieces

SHAPES = {"FLAT": [6], "IMAGE": [6, 6, 2], "IMAGE_TO_FLAT": [6, 6, 2], "SEQUENCE": [3, 4], "SEQUENCE_TO_FLAT": [3, 4],
          "LOSS": [6], "TRAINING": [6], "ASIDE": [6]}
BATCH = 4


class Builder:
    def __init__(self, batch, seed=1):
        tf.keras.backend.clear_session()
        tf.set_random_seed(seed)
        np.random.seed(seed)
        self.batch, self.numbers = batch, itertools.count()
        self.names = {
            "tf": tf, "np": np, "slim": slim, "layers": layers, "K": tf.keras, "cells": tf.nn.rnn_cell,
            "weight": self.weight, "fresh": self.fresh, "dynamic": self.dynamic, "unrolled": self.unrolled,
            "clipped": self.clipped, "compiled": self.compiled, "count_in_estimator": count_in_estimator,
        }
        self.feed = {}
        self.names.update(
            labels=self.fed(np.int32([0, 2, 1, 2]), [batch]), keep=self.fed(np.float32(0.75), None),
            training=self.fed(np.bool_(True), []), unknown=self.fed(np.float32(0.5), None),
        )

    def fed(self, value, shape):
        placeholder = tf.placeholder(value.dtype, shape)
        self.feed[placeholder] = value
        return placeholder

    def start(self, kind):
        shape = SHAPES[kind]
        return self.fed(np.random.RandomState(0).randn(BATCH, *shape).astype(np.float32), [self.batch, *shape])

    def apply(self, line, x):
        size = x.shape.as_list()[-1] if x.shape.ndims else None
        return eval(line, dict(self.names, x=x, n=size))

    def fresh(self):
        return f"part{next(self.numbers)}"

    def weight(self, shape, initializer=None, **options):
        return tf.get_variable(self.fresh(), shape, initializer=initializer, **options)

    def dynamic(self, cell, x, **options):
        return tf.nn.dynamic_rnn(cell, x, dtype=tf.float32, scope=self.fresh(), **options)[0]

    def unrolled(self, cell, x):
        return tf.stack(tf.nn.static_rnn(cell, tf.unstack(x, axis=1), dtype=tf.float32, scope=self.fresh())[0], 1)

    @staticmethod
    def compiled(activation, *arguments):
        tf.keras.Sequential([tf.keras.layers.Dense(3, activation, input_shape=(4,))]).compile(*arguments)

    @staticmethod
    def clipped(optimizer, loss):
        variables = tf.trainable_variables()
        return optimizer.apply_gradients(zip(tf.clip_by_global_norm(tf.gradients(loss, variables), 1.)[0], variables))  # noqa: B905


def single_pieces():
    for kind in SHAPES:
        for line in getattr(pieces, kind):
            for batch in (None, BATCH):
                yield f"{kind} {batch} {line}"


def op_count():
    """The number that the next op's seed would come from."""
    return tf.get_seed(None)[1]


def count_in_estimator(input_fn):
    """The count at the start of a model_fn, in the Estimator's own graph."""
    counts = []

    def model_fn(features, labels, mode):
        counts.append(op_count())
        raise InterruptedError

    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(InterruptedError):
        tf.estimator.Estimator(model_fn, folder, tf.estimator.RunConfig(tf_random_seed=1)).train(input_fn)
    return counts[0]


def count_piece(case):
    """Builds one piece and its gradients. Returns the counts after each, and the seeds of its random ops."""
    kind, batch, line = case.split(" ", 2)
    builder = Builder(None if batch == "None" else int(batch))
    x = builder.start(kind)
    if kind in ("TRAINING", "ASIDE"):
        x = x * builder.weight([6]) + tf.gather(builder.weight([3, 6]), builder.names["labels"])
        x = x + builder.weight([6], use_resource=True)
    y = builder.apply(line, tf.reduce_sum(x) if kind == "TRAINING" else x)
    counts = [op_count()]
    floats = [part for part in tf.nest.flatten(y) if isinstance(part, tf.Tensor) and part.dtype.is_floating]
    if kind not in ("TRAINING", "ASIDE") and floats:
        tf.gradients(floats, [x, *tf.trainable_variables()])
        counts.append(op_count())
    ops = tf.get_default_graph().get_operations()
    return {"counts": counts, "seeds": [op.get_attr("seed2") for op in ops if "seed2" in op.node_def.attr]}
