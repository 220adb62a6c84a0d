"""Models drawn at random from the pieces: two networks, with a loss, training and something else between them."""

import random

import numpy as np
import tensorflow as tf

from . import pieces
from .building import BATCH, Builder


def draw(number):
    """A recipe that JSON can hold, so that a recording outlives changes to the pieces."""
    pick = random.Random(number)

    def network():
        kind = pick.choice(["FLAT", "FLAT", "IMAGE", "SEQUENCE"])
        front = [] if kind == "FLAT" else [
            *pick.sample(getattr(pieces, kind), pick.randint(1, 2)), pick.choice(getattr(pieces, kind + "_TO_FLAT")),
        ]
        return [kind, *front, "tf.layers.dense(x, 6, tf.tanh)", *pick.sample(pieces.FLAT, pick.randint(1, 3))]

    return {
        "seed": number, "batch": pick.choice([None, None, BATCH]), "first": network(), "loss": pick.choice(pieces.LOSS),
        "training": pick.choice(pieces.TRAINING), "aside": pick.choice(pieces.ASIDE), "second": network(),
    }


def build(recipe):
    builder = Builder(recipe["batch"], recipe["seed"])

    def network(kind, *lines):
        x = builder.start(kind)
        for line in lines:
            x = builder.apply(line, x)
        return x

    first = network(*recipe["first"])
    loss = builder.apply(recipe["loss"], first)
    builder.apply(recipe["training"], loss)
    aside = builder.apply(recipe["aside"], first)
    outputs = [loss, network(*recipe["second"]), tf.random_normal([3])]
    return builder, outputs + ([aside] if "one_shot" in recipe["aside"] else [])


def numbers(recipe):
    """The first numbers of each initial weight, of the loss, of the second network's output and of a last draw."""
    builder, outputs = build(recipe)
    weights = tf.trainable_variables()
    config = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
    with tf.Session(config=config) as session:
        session.run([weight.initializer for weight in tf.global_variables()])
        values = session.run(weights + outputs, builder.feed)
    return [float(f"{number:.7g}") for value in values for number in np.ravel(value)[:3]]


def agree(ours, theirs):
    return len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=1e-5, atol=1e-5)
