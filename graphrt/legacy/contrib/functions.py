"""Makes each kernel one node that calls a function of the graph.

So it counts as one op, as the seeds of later ops require, and can take the place of the real node in a saved graph.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf
from tensorflow.python.framework import function

from graphrt.legacy.contrib import kernels

Shapes = Callable[..., Sequence[tf.TensorShape | Sequence[object]]]
_SETTINGS = ("interpolation", "top_k")


class Kernel(NamedTuple):
    """`inputs` names each input's dtype, with "T" for the op's own. `shapes` maps input shapes to output shapes."""

    compute: Callable[..., object]
    inputs: str
    outputs: str
    shapes: Shapes


KERNELS = {
    "GatherTree": Kernel(kernels.gather_tree, "T T int32 T", "beams", lambda ids, *_: [ids.with_rank(3)]),
    "Resampler": Kernel(kernels.resampler, "T T", "output", lambda data, warp: [warp[:-1].concatenate(data[-1:])]),
    "ResamplerGrad": Kernel(kernels.resampler_grad, "T T T", "grad_data grad_warp", lambda *shapes: shapes[:2]),
    "ImageProjectiveTransform": Kernel(
        kernels.projective_transform, "T float32", "transformed_images", lambda images, _: [images]
    ),
    "AdjustHsvInYiq": Kernel(
        kernels.adjust_hsv_in_yiq, "T float32 float32 float32", "output", lambda rgb, *_: [rgb.with_rank_at_least(3)]
    ),
    "BipartiteMatch": Kernel(
        kernels.bipartite_match, "float32 float32", "row_to_col_match_indices col_to_row_match_indices",
        lambda distances, _: [distances[:1], distances[1:]],
    ),
    "ImageConnectedComponents": Kernel(kernels.connected_components, "T", "components", lambda images: [images]),
}


def call(op_type: str, inputs: Sequence[object], name: str | None = None, **settings: object) -> Any:
    kinds = KERNELS[op_type].inputs.split()
    with tf.name_scope(name, op_type, inputs) as scope:
        dtype = tf.convert_to_tensor(inputs[0]).dtype.base_dtype if tf.is_tensor(inputs[0]) else None
        tensors = []
        for value, kind in zip(inputs, kinds, strict=True):
            tensors.append(tf.convert_to_tensor(value, dtype if kind == "T" else kind))
            dtype = dtype or tensors[0].dtype
        if tf.executing_eagerly():
            return KERNELS[op_type].compute(*tensors, **settings)
        return _function(op_type, dtype, **settings)(*tensors, name=scope)


@functools.cache
def _function(op_type: str, dtype: tf.DType, **settings: object) -> Any:
    kernel = KERNELS[op_type]
    return function.Defun(
        *(dtype if kind == "T" else tf.as_dtype(kind) for kind in kernel.inputs.split()),
        func_name="_".join(["Contrib", op_type, dtype.name, *map(str, settings.values())]).replace("-", "m"),
        out_names=kernel.outputs.split(), shape_func=lambda op: kernel.shapes(*(tensor.shape for tensor in op.inputs)),
        python_grad_func=_resampler_gradient if op_type == "Resampler" else lambda op, *_: [None] * len(op.inputs),
    )(lambda *inputs: kernel.compute(*inputs, **settings))


def _resampler_gradient(op: tf.Operation, gradient: tf.Tensor) -> Any:
    return call("ResamplerGrad", [*op.inputs, gradient])


def substituted(graph_def: object) -> object:
    """A copy in which contrib's ops are calls, or the graph itself if it has none."""
    if not isinstance(graph_def, tf.GraphDef) or not _contrib_nodes(graph_def):
        return graph_def
    copy = tf.GraphDef()
    copy.CopyFrom(graph_def)
    for node in _contrib_nodes(copy):
        dtype = next((node.attr[key].type for key in ("T", "dtype") if key in node.attr), tf.float32)
        settings = {key: value.s.decode() or value.i for key, value in node.attr.items() if key in _SETTINGS}
        definition = _function(node.op, tf.as_dtype(dtype), **settings).definition
        node.op = definition.signature.name
        for key in [key for key in node.attr if not key.startswith("_")]:
            del node.attr[key]
        if all(known.signature.name != node.op for known in copy.library.function):
            copy.library.function.append(definition)
    return copy


def _contrib_nodes(graph_def: tf.GraphDef) -> list[tf.NodeDef]:
    bodies = [graph_def.node, *(known.node_def for known in graph_def.library.function)]
    return [node for nodes in bodies for node in nodes if node.op in KERNELS]
