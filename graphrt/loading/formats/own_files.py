"""Recognises a graph that Encoder.save() wrote, and takes over what was settled then."""

from __future__ import annotations

from pathlib import Path

import tensorflow as tf

from graphrt.loading import manifest
from graphrt.loading.source import Source
from graphrt.model.model import SOLE_OUTPUT


def recognised(source: Source, path: Path) -> Source:
    nodes = source.nodes
    if manifest.SOLE_TENSOR not in nodes:
        return source
    source.settled, source.outputs = True, source.outputs or {SOLE_OUTPUT: manifest.SOLE_TENSOR}
    if manifest.NAME in nodes:
        model = manifest.read(tf.make_ndarray(nodes[manifest.NAME].attr["value"].tensor).item(), path)
        source.inputs = {name: port.tensor for name, port in model.inputs.items()}
        source.outputs = {name: port.tensor for name, port in model.outputs.items()}
        source.pixel_inputs = {name for name, port in model.inputs.items() if port.takes_pixels}
        source.arguments = {
            "input": source.inputs if model.takes_dict else next(iter(source.inputs)),
            "output": source.outputs if model.gives_dict else next(iter(source.outputs)),
            "state": [(one.input, one.output, one.first[None]) for one in model.state] or None,
            "batch_axis": 0,
        }
    return source
