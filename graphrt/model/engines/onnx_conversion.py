"""Converts a model to ONNX."""

from __future__ import annotations

import logging

from graphrt._tf.gpus import away_from_gpus
from graphrt._tf.quiet import quiet_startup
from graphrt.errors import GraphrtError, ModelError
from graphrt.model.engines.conversion import convertible_nodes
from graphrt.model.engines.onnx import MISSING, runtime
from graphrt.model.model import Model

_OPSET = 17


def convert(model: Model) -> bytes:
    """Raises an error whose text is only the reason."""
    runtime()
    return away_from_gpus(_convert, model)


def _convert(model: Model) -> bytes:
    graph_def = convertible_nodes(model, "ONNX Runtime").graph_def()
    try:
        from tf2onnx.convert import from_graph_def
    except ImportError as error:
        raise GraphrtError(MISSING) from error
    # It logs an op that it lacks and goes on; ONNX Runtime then refuses the result and names the op.
    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    try:
        with quiet_startup():
            onnx, _ = from_graph_def(graph_def, input_names=model.feeds, output_names=model.fetches, opset=_OPSET)
    except Exception as error:
        raise ModelError(f"tf2onnx cannot convert the model: {str(error).strip()[:500]}") from error
    return bytes(onnx.SerializeToString())
