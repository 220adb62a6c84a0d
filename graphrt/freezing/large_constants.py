"""Takes large constants out of a graph, since TensorFlow copies a graph a dozen times before it runs it."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from graphrt.freezing.nodes import Nodes, is_large_constant, placeholder_for

_ALIGNMENT = 64  # TensorFlow copies a fed array that starts anywhere else.


def feed_instead(nodes: Nodes, least_elements: int) -> dict[str, np.ndarray]:
    """Turns each into a placeholder, and gives the values to feed, by tensor name."""
    values = {}
    for node in nodes:
        if is_large_constant(node, least_elements):
            values[f"{node.name}:0"] = _aligned(tf.make_ndarray(node.attr["value"].tensor))
            nodes.put(node.name, "Placeholder", **placeholder_for(node).attr)
    return values


def _aligned(value: np.ndarray) -> np.ndarray:
    buffer = np.empty(value.nbytes + _ALIGNMENT, np.uint8)
    start = -buffer.ctypes.data % _ALIGNMENT
    aligned = buffer[start : start + value.nbytes].view(value.dtype).reshape(value.shape)
    aligned[...] = value
    return aligned
