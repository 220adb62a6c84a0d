"""Runs a case and describes what happened, in a form that two versions of TensorFlow can be compared in.

A case builds a graph and returns tensors, or a function of a session that returns plain values.
"""

import zlib

import numpy as np
import tensorflow as tf

CASES = {}
RANDOM_OPS = ("RandomUniform", "RandomStandardNormal", "TruncatedNormal")


def case(function):
    CASES[f"{function.__module__.rpartition('.')[2]}.{function.__name__}"] = function
    return function


def cases(**variants):
    """One case for each variant, which the function gets as its argument."""

    def register(function):
        for name, variant in variants.items():
            CASES[f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{name}"] = (
                lambda variant=variant: function(variant))
        return function

    return register


def numbers(name, *shape):
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape).astype(np.float32)


def given(name, *shape):
    """An input with an unknown batch size. It is a variable, so that its gradient is compared too."""
    with tf.variable_scope("given", reuse=tf.AUTO_REUSE):
        value = tf.get_variable(name, shape, initializer=tf.zeros_initializer())
    return tf.placeholder_with_default(value, (None, *shape[1:]))


def outcome(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except (ValueError, KeyError, TypeError) as error:
        return next(kind.__name__ for kind in (ValueError, KeyError, TypeError) if isinstance(error, kind))


def digest(value):
    """Text for text; for numbers, their type and shape, and three weighted sums that any change would move."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        return repr(array.tolist())
    flat = np.arcsinh(np.nan_to_num(np.clip(array.astype(np.float64).ravel(), -1e6, 1e6), nan=77))
    sums = numbers("digest", 3, flat.size).dot(flat) / np.sqrt(max(flat.size, 1))
    return [f"{array.dtype.name}{list(array.shape)}", *(float(f"{total:.6g}") for total in sums)]


def _gradients(tensors):
    variables = tf.trainable_variables()
    floats = [tensor for tensor in tensors if tensor.dtype.is_floating and "no_gradient" not in tensor.name]
    if not (variables and floats):
        return {}
    loss = tf.add_n([tf.cast(tf.reduce_sum(tf.sin(tensor + 1)), tf.float32) for tensor in floats])
    pairs = zip(variables, tf.gradients(loss, variables))  # noqa: B905
    return {var.op.name: tf.zeros_like(var) if grad is None else tf.convert_to_tensor(grad) for var, grad in pairs}


def no_gradient(tensors):
    return [tf.identity(tensor, "no_gradient") for tensor in tf.nest.flatten(tensors)]


def _initialize(session):
    """Runs the initializers on fixed draws, which shows their scale; then gives the trained variables set values."""
    draws = [
        op.outputs[0] for op in session.graph.get_operations() if op.type in RANDOM_OPS and "Initializer" in op.name
    ]
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()],
                {draw: np.abs(numbers("draw", *draw.shape.as_list())) for draw in draws})
    first = session.run({var.op.name: var for var in tf.global_variables() if not var.name.startswith("given")})
    trained = [var for var in tf.trainable_variables() if var.shape.is_fully_defined()]
    session.run([var.initializer for var in trained],
                {var.initializer.inputs[1]: numbers(var.op.name, *var.shape.as_list()) for var in trained})
    return first


def _describe(var):
    shape = "?" if var.shape.ndims is None else var.shape.as_list()
    return f"{var.op.name} {var.dtype.base_dtype.name}{shape}{'' if var.trainable else ' fixed'}"


def observe(name):
    config = tf.ConfigProto(inter_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        built = CASES[name]()
        tensors = [] if callable(built) else [tf.convert_to_tensor(each) for each in tf.nest.flatten(built)]
        gradients = _gradients(tensors)
        seen = {
            "variables": [_describe(var) for var in tf.global_variables()],
            "first values": {key: digest(value) for key, value in _initialize(session).items()},
            "static shapes": [None if tensor.shape.ndims is None else tensor.shape.as_list() for tensor in tensors],
        }
        values, gradients = (
            (tf.nest.flatten(built(session)), {}) if callable(built) else session.run((tensors, gradients))
        )
        seen["values"] = [digest(value) for value in values]
        seen["gradients"] = {key: digest(value) for key, value in gradients.items()}
    return seen
