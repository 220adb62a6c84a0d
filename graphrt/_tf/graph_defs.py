"""Op definitions and function inlining, for which TensorFlow has no public call."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from graphrt._tf.support import private_api


@functools.cache
@private_api("Reading a graph")
def op_definition(op_type: str) -> Any:
    """The OpDef, or None if this TensorFlow has no such op."""
    from tensorflow.python.framework import op_def_registry

    return op_def_registry.get(op_type)


@private_api("Loading a model that has functions")
def inline_functions(graph_def: tf.compat.v1.GraphDef, keep: Iterable[str]) -> tf.compat.v1.GraphDef:
    """Replace calls, If and While by plain ops and v1 control flow. Only what `keep` needs remains."""
    from tensorflow.core.protobuf import device_properties_pb2
    from tensorflow.python.grappler import cluster, tf_optimizer

    meta_graph = tf.compat.v1.MetaGraphDef(graph_def=graph_def)
    meta_graph.collection_def["train_op"].node_list.value.extend(keep)
    config = tf.compat.v1.ConfigProto()
    rewrites = config.graph_options.rewrite_options
    rewrites.optimizers.append("function")
    rewrites.function_optimization = rewrites.AGGRESSIVE
    rewrites.min_graph_nodes = -1
    rewrites.fail_on_optimizer_errors = True
    # A made-up device, because the default cluster opens a Session on every GPU.
    device = device_properties_pb2.NamedDevice(name="/job:localhost/replica:0/task:0/device:CPU:0")
    device.properties.type = "CPU"
    return tf_optimizer.OptimizeGraph(config, meta_graph, verbose=False, cluster=cluster.Cluster(devices=[device]))


@private_api("Loading a Keras model")
def eager_mode() -> Any:
    """A block that runs eagerly even after disable_eager_execution()."""
    from tensorflow.python.eager import context

    return context.eager_mode()
