"""The tensors of a model that could sensibly be its input or its output."""

from __future__ import annotations

import re
from typing import NamedTuple

import tensorflow as tf

from graphrt._tf.graph_defs import op_definition
from graphrt.freezing.nodes import (
    SHAPE_READERS,
    VARIABLES,
    Node,
    Nodes,
    data_inputs,
    node_name,
    tensor_name,
    writes_variable,
)
from graphrt.freezing.sampling import is_random
from graphrt.loading.names import is_backward, is_data_source, real_tensor, short
from graphrt.loading.source import Source

_LIBRARY_NAMES = re.compile(
    r"truediv|div|stack|unstack|concat|split|strided_?slice|random_\w+|truncated_normal|clip_by_value|logistic_loss|"
    r"l2_normalize|tensordot|embedding_lookup|(max|avg)_?pool\w*|conv\w*|depthwise|separable_conv2d|resize\w*|"
    r"to_?(float|double)|zeros\w*|ones\w*|transpose|lrelu|leaky_?relu|mul|add|sub|pow|xw_plus_b|graphrt_\w+|output",
    re.IGNORECASE,
)
LATENT_WORDS = re.compile(r"(^|_)(z|mu|code)($|_)|mean|latent|embed|feature|encod|bottleneck", re.IGNORECASE)
_LAYER_OPS = ("MatMul", "Conv", "DepthwiseConv", "BatchMatMul")
_AFTER_LAYER = frozenset(
    """BiasAdd Add AddV2 Relu Relu6 Elu Selu LeakyRelu Tanh Sigmoid Softplus Softmax Identity FusedBatchNorm
    FusedBatchNormV2 FusedBatchNormV3""".split()
)


class Candidate(NamedTuple):
    name: str
    tensor: str
    dtype: tf.DType
    shape: tf.TensorShape
    sampled: bool = False

    def __str__(self) -> str:
        shape = "of unknown shape" if self.shape.rank is None else tuple(self.shape.as_list())
        return f"{self.name!r}: {self.dtype.name} {shape}{', sampled' if self.sampled else ''}"


def listing(candidates: list[Candidate], most: int = 30) -> str:
    more = [f"... and {len(candidates) - most} more (see `graphrt inspect`)"] if len(candidates) > most else []
    return "".join(f"\n  {line}" for line in [*candidates[:most], *more])


def describe(nodes: Nodes, named: dict[str, str]) -> list[Candidate]:
    graph = nodes.tensors(named.values())
    random = nodes.descendants(node.name for node in nodes if is_random(node) or "StatelessRandom" in node.op)
    candidates = []
    for name, reference in named.items():
        tensor = graph.get_tensor_by_name(tensor_name(reference))
        shape, recorded = tf.TensorShape(tensor.shape), nodes.recorded_shapes.get(tensor.name, tf.TensorShape(None))
        shape = shape.merge_with(recorded) if shape.is_compatible_with(recorded) else shape
        candidates.append(Candidate(name, tensor.name, tensor.dtype.base_dtype, shape, node_name(reference) in random))
    return candidates


def open_inputs(source: Source, among: set[str]) -> list[Candidate]:
    """Every tensor that must be fed to run the nodes `among`."""
    nodes = source.nodes
    read = {tensor_name(edge) for node in nodes.among(among) for edge in data_inputs(node)}
    labels = {tensor_name(tensor): key for key, tensor in source.inputs.items()}
    tensors = []
    for node in nodes.among(among):
        if node.op in ("Placeholder", "PlaceholderV2") and node.name not in source.gaps:
            tensors.append(f"{node.name}:0")
        elif is_data_source(node) and not node.op.startswith("Placeholder"):
            tensors += sorted(tensor for tensor in read if node_name(tensor) == node.name)
    if not any(is_data_source(nodes[tensor]) for tensor in tensors):
        tensors += [
            f"{node.name}:0"
            for node in nodes.among(among)
            if node.op == "PlaceholderWithDefault" and is_data_source(node)
        ]
    return describe(nodes, {labels.get(tensor, short(tensor)): tensor for tensor in tensors})


def observation_inputs(source: Source, inputs: list[Candidate]) -> list[Candidate]:
    """Those that could take an observation: no switches or rates, and shapeless ones only if there is no other."""
    data = [found for found in inputs if is_data_source(source.nodes[found.tensor])]
    return [found for found in data if found.shape.rank] or [found for found in data if found.shape.rank != 0]


class Outputs(NamedTuple):
    likely: list[Candidate]
    layers: list[Candidate]
    obvious: Candidate | None


def find_outputs(source: Source) -> Outputs:
    nodes = source.nodes
    if source.outputs:
        likely = describe(nodes, {key: real_tensor(nodes, tensor) for key, tensor in source.outputs.items()})
        others = {
            name: real_tensor(nodes, tensors[0])
            for name, tensors in source.aliases.items()
            if len(tensors) == 1 and name not in source.outputs and tensors[0] in nodes
        }
        return Outputs(likely, describe(nodes, others), likely[0] if len(likely) == 1 else None)

    forward = _forward_tensors(nodes)
    readers = nodes.consumers()
    flows_on = nodes.ancestors(edge for name in forward for edge in data_inputs(nodes[name]))
    ends = {name for name in forward.keys() - flows_on - nodes.once_read if nodes[name].op != "Exit"}
    named = [name for name in forward if _named_by_author(nodes[name])]
    trains = any(is_backward(node) for node in nodes)
    likely = [forward[name] for name in forward if name in named or (name in ends and not trains)]
    varying = nodes.descendants(node.name for node in nodes if is_data_source(node) or is_random(node))
    layer_ends = {
        _layer_end(nodes, name, readers, varying) for name in forward if nodes[name].op.startswith(_LAYER_OPS)
    }
    layers = [forward[name] for name in forward if name in layer_ends and forward[name] not in likely]
    obvious = likely[0] if len(likely) == 1 else None
    if obvious and not LATENT_WORDS.search(obvious.name.rpartition("/")[2]):
        # The one name in a training graph, or the end of an autoencoder, is no safe guess for the latent.
        inputs = open_inputs(source, nodes.ancestors([obvious.tensor]))
        reconstructs = any(0 < _width(layer) < _width(obvious) == _width(given) for layer in layers for given in inputs)
        obvious = None if trains or reconstructs else obvious
    return Outputs(likely, layers, obvious)


def _width(candidate: Candidate) -> int:
    return (candidate.shape[1:].num_elements() or 0) if candidate.shape.rank else 0


def _forward_tensors(nodes: Nodes) -> dict[str, Candidate]:
    """Float tensors with one row per observation, outside loops and training."""
    excluded = nodes.descendants(
        node.name for node in nodes if is_backward(node) or writes_variable(node) or op_definition(node.op) is None
    )
    sources = {node.name for node in nodes if is_data_source(node)}
    names = nodes.descendants(sources, stop_at=SHAPE_READERS) - excluded - sources - nodes.in_loops()
    with_results = [
        node
        for node in nodes.among(names)
        if node.op not in VARIABLES | {"Switch", "IdentityN"} and op_definition(node.op).output_arg
    ]
    return {
        found.name: found
        for found in describe(nodes, {node.name: node.name for node in with_results})
        if found.dtype.is_floating and found.shape.rank != 0
    }


def _named_by_author(node: Node) -> bool:
    word = re.sub(r"_\d+$", "", node.name.rpartition("/")[2])
    by_library = re.search(
        r"(^|/)(moments|batchnorm|dropout|cond|rnn|TensorArray\w*)(_\d+)?/", node.name, re.IGNORECASE
    )
    after_op = node.op.lower().startswith(word.replace("_", "").lower()) and (len(word) > 2 or word == node.op)
    return not (by_library or after_op or _LIBRARY_NAMES.fullmatch(word))


def _layer_end(nodes: Nodes, name: str, readers: dict[str, list[str]], varying: set[str]) -> str:
    """Follow a matmul or convolution through its bias, normalisation and activation."""
    while True:
        onward = [
            reader
            for reader in readers[name]
            if not is_backward(nodes[reader])
            and nodes[reader].op not in SHAPE_READERS
            and f"{name}:0" in map(tensor_name, data_inputs(nodes[reader]))
        ]
        if len(onward) != 1 or nodes[onward[0]].op not in _AFTER_LAYER:
            return name
        if any(other in varying and other != name for other in map(node_name, data_inputs(nodes[onward[0]]))):
            return name  # What is added is no bias: it is noise, or another layer.
        name = onward[0]
