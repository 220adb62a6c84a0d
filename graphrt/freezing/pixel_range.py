"""Whether a graph itself brings values from 0 to 255 down to size."""

from __future__ import annotations

from graphrt.freezing.nodes import SHAPE_READERS, Node, Nodes, data_inputs, node_name
from graphrt.freezing.static_values import StaticValues

_LEAST_FACTOR = 25  # Nobody divides by this much, or subtracts it, for values that are near 1 already.
_KEEPS_RANGE = frozenset(
    """Add AddV2 BiasAdd Cast ConcatV2 ExpandDims GatherV2 Identity Maximum Mean Minimum MirrorPad Pack Pad Reshape
    ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ReverseV2 Slice Split SplitV Squeeze StopGradient
    StridedSlice Sub Tile Transpose Unpack""".split()
)


def scales_pixels(nodes: Nodes, placeholder: str) -> bool:
    """True if every way from the placeholder meets such a step before anything else."""
    readers, known = nodes.consumers(), StaticValues(nodes)
    pending = [node_name(placeholder)]
    seen: set[str] = set()
    while pending:
        name = pending.pop()
        if not readers[name]:
            return False
        for node in map(nodes.__getitem__, set(readers[name]) - seen):
            seen.add(node.name)
            if node.op in SHAPE_READERS or _scales(node, known):
                continue
            if node.op not in _KEEPS_RANGE:
                return False
            pending.append(node.name)
    return True


def _scales(node: Node, known: StaticValues) -> bool:
    if node.op not in ("Mul", "RealDiv", "Div", "Sub", "Add", "AddV2", "BiasAdd"):
        return False
    sizes = [abs(value) for value in map(known.whole, data_inputs(node)) if value is not None and value.size]
    return any(size.max() <= 1 / _LEAST_FACTOR if node.op == "Mul" else size.min() >= _LEAST_FACTOR for size in sizes)
