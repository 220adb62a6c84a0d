"""Converts a frozen model for LiteRT, in float32 and with built-in ops only."""

from __future__ import annotations

import re

import tensorflow as tf

from graphrt._tf.quiet import quiet_startup
from graphrt.errors import ModelError
from graphrt.freezing.nodes import Nodes
from graphrt.freezing.sampling import is_random
from graphrt.model.model import FrozenModel


def convert(model: FrozenModel) -> bytes:
    """Raises a ModelError whose text is only the reason."""
    graph_def = tf.compat.v1.GraphDef.FromString(model.graph)
    nodes = Nodes(graph_def)
    if model.sampled or any(map(is_random, nodes)):
        raise ModelError("the model draws random numbers, and LiteRT's could be neither seeded nor checked")
    if "float64" in (model.input_spec.dtype.name, model.output_spec.dtype.name):
        raise ModelError("the model uses float64, and LiteRT works in float32")
    if any(node.op == "Assert" for node in nodes):
        raise ModelError("the model checks its data with assertions, which LiteRT would drop")
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
        tensors = [[graph.get_tensor_by_name(name)] for name in (model.input, model.output)]
        converter = tf.compat.v1.lite.TFLiteConverter(graph_def, *tensors)
        converter.exclude_conversion_metadata = True
        try:
            with quiet_startup():
                return bytes(converter.convert())
        except Exception as error:
            missing = sorted(set(re.findall(r"'tf\.(\w+)' op is neither", str(error))))
            reason = f"it has no {', '.join(missing)} op for these types" if missing else str(error).strip()[:500]
            raise ModelError(f"LiteRT cannot convert the model: {reason}") from error
