"""Replaces cuDNN's recurrent ops, which have only GPU kernels, by plain ones.

One vector has each layer's and direction's input and recurrent matrices, gate by gate; then the biases.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import tensorflow as tf

from graphrt.errors import ModelError
from graphrt.freezing.nodes import Node, Nodes, data_inputs, node_name, tensor_name

_GATES = {b"lstm": 4, b"gru": 3, b"rnn_tanh": 1, b"rnn_relu": 1}
_RNNS = ("CudnnRNN", "CudnnRNNV2", "CudnnRNNV3")
_PACKERS = ("CudnnRNNCanonicalToParams", "CudnnRNNCanonicalToParamsV2")

Build = Callable[[Node, Sequence[tf.Tensor]], Sequence[tf.Tensor]]


def replace_by_plain_ops(nodes: Nodes) -> int:
    found = [
        node
        for node in nodes.in_order([node.name for node in nodes if node.op in _RNNS + _PACKERS])
        if node.op in _RNNS + _PACKERS
    ]
    for node in found:
        _splice(nodes, node, _recur if node.op in _RNNS else _pack)
    return len(found)


def _splice(nodes: Nodes, node: Node, build: Build) -> None:
    edges = data_inputs(node)
    given = nodes.tensors(edges)
    with tf.Graph().as_default() as graph:
        arguments = []
        for index, edge in enumerate(edges):
            tensor = given.get_tensor_by_name(tensor_name(edge))
            shape = nodes.recorded_shapes.get(tensor.name) if tensor.shape.rank is None else tensor.shape
            arguments.append(tf.compat.v1.placeholder(tensor.dtype.base_dtype, shape, f"argument_{index}"))
        results = [tf.identity(result) for result in build(node, arguments)]
    plain, scope = Nodes(graph.as_graph_def()), f"{node.name}/plain"
    plain.keep_only([*(result.name for result in results), *(argument.name for argument in arguments)])
    nodes.absorb(plain, scope)
    for argument, edge in zip(arguments, edges, strict=True):
        name = f"{scope}/{node_name(argument.name)}"
        nodes.put(name, "Identity", [edge], T=nodes[name].attr["dtype"])
    # The first result keeps its name, in case it is the output.
    nodes.redirect({f"{node.name}:{index}": f"{scope}/{result.name}" for index, result in enumerate(results) if index})
    nodes.put(node.name, "Identity", [f"{scope}/{results[0].name}"], T=node.attr["T"])


def _pack(node: Node, arguments: Sequence[tf.Tensor]) -> list[tf.Tensor]:
    return [tf.concat([tf.reshape(part, [-1]) for part in arguments[3:]], 0)]


def _recur(node: Node, arguments: Sequence[tf.Tensor]) -> list[tf.Tensor]:
    sequence, first_h, first_c, parameters, *lengths = arguments
    mode, directions = node.attr["rnn_mode"].s, 1 + (node.attr["direction"].s == b"bidirectional")
    is_batch_major = "time_major" in node.attr and not node.attr["time_major"].b
    turn = (lambda value: tf.transpose(value, [1, 0, 2])) if is_batch_major else tf.identity
    sequence, first_h, first_c = turn(sequence), turn(first_h), turn(first_c) if mode == b"lstm" else turn(first_h)
    count, _, units = first_h.shape.with_rank(3).as_list()
    width = sequence.shape.with_rank(3).as_list()[-1]
    has_projection = "num_proj" in node.attr and node.attr["num_proj"].i
    if None in (count, units, width) or has_projection or node.attr["input_mode"].s != b"linear_input":
        raise ModelError(
            f"{node.name} is a cuDNN layer with a projection, a skipped input or open sizes, which runs only on a GPU. "
            "Load its weights into a build function."
        )
    widths = [width] * directions + [units * directions] * (count - directions)
    matrices = _pieces(parameters, 0, [(_GATES[mode] * units, size) for one in widths for size in (one, units)])
    start = sum(_GATES[mode] * units * (one + units) for one in widths)
    biases = _pieces(parameters, start, [(_GATES[mode] * units,)] * 2 * count)
    ends = []
    for layer in range(0, count, directions):
        sides = []
        for side in range(directions):
            weights = next(matrices), next(matrices), next(biases), next(biases)
            steps = _reverse(sequence, lengths) if side else sequence
            outputs, *end = _scan(mode, steps, (first_h[layer + side], first_c[layer + side]), weights, lengths)
            sides.append(_reverse(outputs, lengths) if side else outputs)
            ends.append(end)
        sequence = tf.concat(sides, 2)
    return [turn(sequence), *(turn(tf.stack(part)) for part in zip(*ends, strict=True))]


def _pieces(vector: tf.Tensor, start: int, shapes: Sequence[Sequence[int]]) -> Iterator[tf.Tensor]:
    for shape in shapes:
        size = tf.TensorShape(shape).num_elements()
        yield tf.reshape(vector[start : start + size], shape)
        start += size


def _reverse(sequence: tf.Tensor, lengths: Sequence[tf.Tensor]) -> tf.Tensor:
    return tf.reverse_sequence(sequence, lengths[0], 0, 1) if lengths else tf.reverse(sequence, [0])


def _scan(
    mode: bytes,
    steps: tf.Tensor,
    first: tuple[tf.Tensor, tf.Tensor],
    weights: Sequence[tf.Tensor],
    lengths: Sequence[tf.Tensor],
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """All outputs, the last h and the last c."""
    on_input, on_state, input_bias, state_bias = weights

    def step(carried: tuple[tf.Tensor, ...], given: tuple[tf.Tensor, tf.Tensor]) -> tuple[tf.Tensor, ...]:
        (_, h, c), (time, value) = carried, given
        driven = tf.matmul(value, on_input, transpose_b=True) + input_bias
        recurrent = tf.matmul(h, on_state, transpose_b=True) + state_bias
        new_c = c
        if mode == b"lstm":
            admit, keep, content, show = tf.split(driven + recurrent, 4, 1)
            new_c = tf.sigmoid(keep) * c + tf.sigmoid(admit) * tf.tanh(content)
            new_h = tf.sigmoid(show) * tf.tanh(new_c)
        elif mode == b"gru":
            (reset, keep, content), recurrent = tf.split(driven, 3, 1), tf.split(recurrent, 3, 1)
            reset, keep = tf.sigmoid(reset + recurrent[0]), tf.sigmoid(keep + recurrent[1])
            new_h = (1 - keep) * tf.tanh(content + reset * recurrent[2]) + keep * h
        else:
            new_h = (tf.tanh if mode == b"rnn_tanh" else tf.nn.relu)(driven + recurrent)
        if not lengths:
            return new_h, new_h, new_c
        goes_on = tf.cast(time < lengths[0], h.dtype)[:, None]
        return goes_on * new_h, goes_on * new_h + (1 - goes_on) * h, goes_on * new_c + (1 - goes_on) * c

    outputs, h, c = tf.scan(step, (tf.range(tf.shape(steps)[0]), steps), (first[0], *first))
    return outputs, h[-1], c[-1]
