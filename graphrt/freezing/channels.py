"""Rewrites channels-first ops, for which a plain CPU has no kernels, as channels-last ones between transposes."""

from __future__ import annotations

from graphrt.freezing.adapters import transpose
from graphrt.freezing.nodes import Nodes, control_inputs, data_inputs

_LAST = {b"NCHW": b"NHWC", b"NCDHW": b"NDHWC"}
# By op: the input that is the image.
_IMAGE = {
    **dict.fromkeys("AvgPool AvgPool3D Conv2D Conv3D DepthToSpace DepthwiseConv2dNative MaxPool MaxPool3D".split(), 0),
    **dict.fromkeys(("SpaceToDepth", "MaxPoolV2"), 0),
    **dict.fromkeys(("Conv2DBackpropInput", "Conv3DBackpropInputV2"), 2),
}
# By op: the inputs with one number for each axis.
_PER_AXIS = {"MaxPoolV2": (1, 2), "Conv2DBackpropInput": (0,), "Conv3DBackpropInputV2": (0,)}


def move_channels_last(nodes: Nodes) -> int:
    """Returns how many ops were rewritten. Bias and batch norm run either way."""
    first = [node for node in nodes if node.op in _IMAGE and node.attr["data_format"].s in _LAST]
    for node in first:
        rank, dtype, edges = len(node.attr["data_format"].s), node.attr["T"], data_inputs(node)
        order, image = [0, *range(2, rank), 1], _IMAGE[node.op]
        # Constants in a branch or a loop need an edge from inside it.
        gate = nodes.put(f"{node.name}/gate", "Identity", [edges[image]], T=dtype)
        edges[image] = transpose(nodes, f"{node.name}/to_last", gate, dtype, order)
        gated = [f"{node.name}/to_last/order", f"{node.name}/order"]
        for index in _PER_AXIS.get(node.op, ()):
            gated += [nodes.put_integers(f"{node.name}/axes", order), nodes.put_integers(f"{node.name}/axis", 0)]
            int32 = nodes[gated[-1]].attr["dtype"]
            arguments = [edges[index], *gated[-2:]]
            edges[index] = nodes.put(
                f"{node.name}/last_{index}", "GatherV2", arguments, Tparams=int32, Tindices=int32, Taxis=int32
            )
        node.attr["data_format"].s = _LAST[node.attr["data_format"].s]
        for key in {"strides", "ksize", "dilations", "explicit_paddings"}.intersection(node.attr):
            numbers = list(node.attr[key].list.i)
            width = len(numbers) // rank
            node.attr[key].list.i[:] = [numbers[axis * width + side] for axis in order for side in range(width)]
        last = nodes.put(f"{node.name}/last", node.op, edges + control_inputs(node), **node.attr)
        transpose(nodes, node.name, last, dtype, [0, rank - 1, *range(1, rank - 1)])
        for name in gated:
            nodes[name].input.append(f"^{gate}")
    return len(first)
