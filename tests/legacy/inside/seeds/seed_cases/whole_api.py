"""Finds, by trial on TensorFlow 1.15, calls of everything public that builds ops. No name is chosen by hand."""

import inspect

import tensorflow as tf

from . import building

_FUNCTIONS = """
    tf tf.nn tf.math tf.linalg tf.image tf.signal tf.random tf.debugging tf.losses tf.metrics tf.summary tf.layers
    K.backend K.activations K.losses K.metrics
""".split()
_CALLS = [
    "{}(x)", "{}(x, x)", "{}(x, 1)", "{}(x, 2, 2)", "{}(x, x, x)", "{}(x, [0])", "{}(x, [2, 2])", "{}([x, x])",
    "{}(x, .5)", "{}(x, .2, .8)", "{}(labels, x)", "{}(x, labels)", "{}(x, labels, 3)", "{}(x, (2, 2), (1, 1))",
    "{}(x, 2, 2, 'SAME')", "{}(x, weight([2, 2, n, 2]), [1, 1, 1, 1], 'SAME')", "{}(x[0, ..., 0], x[0, ..., 0])",
    "{}(x[0, ..., 0])", "{}(labels=x, logits=x)", "{}([2, 3])", "{}('name', x)", "{}(x[..., None], 2, 2)",
]
_LAYERS = [
    "{}()(x)", "{}(2)(x)", "{}(2, 2)(x)", "{}(.3)(x, training=training)", "{}()([x, x])", "{}()(x, training=training)",
    "{}(2, 2, padding='same')(x)", "{}(2, 2, strides=2)(x)", "{}(2, 2, dilation_rate=2)(x)", "{}(2)(x[..., None])",
    "{}(2, 2)(x[..., None])", "{}()(x[..., None])", "{}(3, return_sequences=True, dropout=.2, recurrent_dropout=.2)(x)",
    "{}(K.layers.LSTM(3))(x)", "{}(K.layers.Dense(3))(x)", "{}(5, 3)(labels)", "{}(1)([x, x])", "{}('relu')(x)",
    "{}((-1,))(x)", "{}((2, 1))(x)", "{}(K.layers.GRUCell(3))(x)", "{}(2, data_format='channels_first')(x)",
]
_TEMPLATES = {
    "tf.layers": _LAYERS,
    "K.layers": _LAYERS,
    "K.losses": ["{}()(x, x)", "{}()(labels, x)", "{}()(x, x, x[:, 0])"],
    "K.constraints": ["{}()(x)"],
    "K.regularizers": ["{}(.1, .1)(x)"],
    "K.initializers": ["x @ weight([n, n], {}())"],
    "tf.initializers": ["x @ weight([n, n], {}())"],
    "cells": ["dynamic({}(3), x)", "unrolled({}(3), x)", "dynamic({}(cells.GRUCell(n)), x)",
              "dynamic({}(3), x, sequence_length=labels)"],
    "tf.distributions": [
        f"{{}}({arguments}).{method}" for arguments in ("x", "x, x")
        for method in ("sample()", "sample(2)", "log_prob(x)", "entropy()", "mean()", "mode()", "stddev()", "cdf(x)")
    ],
}
_OPTIMIZERS = {
    "tf.train": ["{}(.1).minimize(x)", "{}(.1, .9).minimize(x)", "{}(.1).minimize(x, tf.train.create_global_step())"],
    "K.optimizers": ["{}().get_updates(x, tf.trainable_variables())"],
}
# These change the process, touch files or devices, or wait.
_UNSAFE = ("enable", "disable", "set_", "reset", "clear", "load", "save", "write", "session", "server", "executable",
           "print", "cudnn", "device", "manual", "phase", "container", "Graph", "file", "register", "no_gradient",
           "differentiable", "nogradient")
_KINDS = ("FLAT", "SEQUENCE", "IMAGE")


def _members(path, is_wanted, seen):
    module = eval(path, {"tf": tf, "K": tf.keras, "cells": tf.nn.rnn_cell})
    for name in sorted(dir(module)):
        value = getattr(module, name)
        is_safe = name[0] != "_" and not any(word in name.lower() for word in _UNSAFE)
        if is_safe and is_wanted(value) and id(value) not in seen:
            seen[id(value)] = value
            yield f"{path}.{name}"


def _working(name, templates, kinds, most):
    found, trial = {}, building.Builder(building.BATCH)
    inputs = {kind: trial.start(kind) for kind in kinds}
    graph = tf.get_default_graph()
    for template in templates:
        for kind in kinds:
            try:  # Most fail, which is quicker to learn in one graph.
                if kind != "TRAINING":
                    with graph.as_default():
                        trial.apply(template.format(name), inputs[kind])
            except Exception:
                continue
            cases = [f"{kind} {batch} {template.format(name)}" for batch in (None, building.BATCH)]
            try:
                found.update({case: building.count_piece(case) for case in cases})
            except Exception:
                continue
            if len(found) >= 2 * most:
                return found
            if kind != "FLAT":
                break
    return found


def discover():
    found, seen = {}, {}
    for path in _FUNCTIONS:
        for name in _members(path, inspect.isfunction, seen):
            found.update(_working(name, _CALLS, _KINDS, 2))
    for table, kinds in ((_TEMPLATES, _KINDS), (_OPTIMIZERS, ["TRAINING"])):
        for path, templates in table.items():
            for name in _members(path, inspect.isclass, seen):
                if path != "tf.train" or name.endswith("Optimizer"):
                    found.update(_working(name, templates, kinds[:1] if "distri" in path else kinds, 6))
    return found
