"""The kinds of growth, each with its advice. When several fit one line, the earliest in this file names it."""

from __future__ import annotations

from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    title: str
    fix: str


MODEL_LOADED = Kind(
    "model-loaded", "A model is loaded or imported per step",
    "Load it once, before the loop, and keep it. To switch weights, call saver.restore or load_weights on that one "
    "model.",
)
SAVER = Kind(
    "saver", "A Saver is built per step",
    "Make one tf.train.Saver after the model is built, and call only its save or restore in the loop.",
)
GRADIENTS = Kind(
    "gradients", "Gradients are built per step",
    "Call tf.gradients, K.gradients, minimize or apply_gradients once, on placeholders, and run the result in the "
    "loop.",
)
KERAS_FUNCTION = Kind(
    "keras-function", "K.function is built per step",
    "Call K.function once, before the loop, and call the function that it returns.",
)
ITERATOR = Kind(
    "iterator", "A dataset, an iterator or get_next is built per step",
    "Call get_next() once, before the loop: each run of its tensor gives the next batch. To start again, run the "
    "initializer of one initializable iterator.",
)
SUMMARY = Kind(
    "summary", "A summary op is built per step",
    "Build tf.summary ops and merge_all once. For a Python number, write tf.Summary(value=[tf.Summary.Value(tag=..., "
    "simple_value=...)]), which needs no op.",
)
INITIALIZER = Kind(
    "initializer", "An initializer is built per step",
    "Keep the op, as in reset = tf.variables_initializer(...), and run it in the loop.",
)
MODEL_REBUILT = Kind(
    "model-rebuilt", "A model or its variables are rebuilt per step",
    "Build it once, and run its initializer when you need fresh weights. Give each of many different models a graph "
    "of its own, with tf.Graph() or K.clear_session().",
)
RETRACING = Kind(
    "retracing", "A tf.function is traced per step",
    "Create the tf.function, or the Keras model that holds it, once. Pass tensors instead of Python values, and give "
    "it an input_signature with None for sizes that vary.",
)
MODEL_CALL = Kind(
    "model-call", "A model is called on new data per step",
    "In graph mode a call copies the model's ops. Call it once on a placeholder and feed that, or use model.predict.",
)
ASSIGN = Kind(
    "assign", "An assign op is built per step",
    "Build the assign op once, from a placeholder if the value varies, and run it in the loop. For a NumPy value, "
    "variable.load(value, sess) adds no op.",
)
CONSTANT = Kind(
    "constant", "An array is baked into the graph per step",
    "A NumPy array that is passed to a tf function stays in the graph for good. Build the ops once on a placeholder, "
    "and pass the array in feed_dict.",
)
NEW_GRAPH = Kind(
    "new-graph", "A new Graph is made per step",
    "Build one graph and one Session before the loop, with placeholders for what changes.",
)
NEW_SESSION = Kind(
    "new-session", "A new Session is opened per step",
    "Open one Session around the loop. Each new one optimizes the graph again and starts without variable values.",
)
SMALL_OPS = Kind(
    "small-ops", "Ops are built per step",
    "Every tf call, operator or slice on a tensor adds ops. Build them once, before the loop, or do the work in NumPy "
    "on what sess.run returns.",
)
LATE_OP = Kind(
    "late-op", "An op is added to a finalized graph",
    "Build it before the first run. If it has to come late, put it in a `with graphrt.allow_growth():` block.",
)

KINDS = (
    MODEL_LOADED, SAVER, GRADIENTS, KERAS_FUNCTION, ITERATOR, SUMMARY, INITIALIZER, MODEL_REBUILT, RETRACING,
    MODEL_CALL, ASSIGN, CONSTANT, NEW_GRAPH, NEW_SESSION, SMALL_OPS, LATE_OP,
)
rank = KINDS.index
