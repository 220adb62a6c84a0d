"""Converts a model for LiteRT, in float32 and with built-in ops only."""

from __future__ import annotations

import re

import tensorflow as tf

from graphrt._tf.gpus import away_from_gpus
from graphrt._tf.quiet import quiet_startup
from graphrt.errors import ModelError
from graphrt.freezing.nodes import Nodes, data_inputs
from graphrt.model.engines.conversion import convertible_nodes
from graphrt.model.engines.litert import interpreter_class
from graphrt.model.model import Model


def convert(model: Model) -> bytes:
    """Raises an error whose text is only the reason."""
    interpreter_class()
    return away_from_gpus(_convert, model)


def _convert(model: Model) -> bytes:
    nodes = convertible_nodes(model, "LiteRT")
    if any(port.spec.dtype.name == "float64" for port in (*model.inputs.values(), *model.outputs.values())):
        raise ModelError("the model uses float64, and LiteRT works in float32")
    _hide_normalisations(nodes)
    graph_def = nodes.graph_def()
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
        tensors = [[graph.get_tensor_by_name(name) for name in names] for names in (model.feeds, model.fetches)]
        converter = tf.compat.v1.lite.TFLiteConverter(graph_def, *tensors)
        converter.exclude_conversion_metadata = True
        try:
            with quiet_startup():
                return bytes(converter.convert())
        except Exception as error:
            missing = sorted(set(re.findall(r"'tf\.(\w+)' op is neither", str(error))))
            reason = f"it has no {', '.join(missing)} op for these types" if missing else str(error).strip()[:500]
            raise ModelError(f"LiteRT cannot convert the model: {reason}") from error


def _hide_normalisations(nodes: Nodes) -> None:
    """The converter would fuse x / sqrt(sum(x * x)) into an op with an epsilon of its own, but not with |x|."""
    for node in nodes:
        squares = nodes[nodes.origin(node.input[0])] if node.op == "Sum" else None
        if squares and squares.op in ("Square", "Mul") and len(set(data_inputs(squares))) == 1:
            size = nodes.put(nodes.fresh_name(f"{squares.name}/size"), "Abs", squares.input[:1], T=squares.attr["T"])
            nodes.put(squares.name, "Square", [size], T=squares.attr["T"])
