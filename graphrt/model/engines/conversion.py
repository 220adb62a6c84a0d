"""What converting a model for another engine always needs."""

from __future__ import annotations

from graphrt.errors import ModelError
from graphrt.freezing.nodes import CHECKS, Nodes
from graphrt.model.model import Model


def convertible_nodes(model: Model, engine: str) -> Nodes:
    """Raises a ModelError whose text is only the reason."""
    nodes = Nodes.parse(model.graph, model.weights)
    if model.sampled:
        raise ModelError(f"the model draws random numbers, and {engine}'s could be neither seeded nor checked")
    if any(node.op in CHECKS for node in nodes):
        raise ModelError(f"the model checks its data with assertions, which {engine} would drop")
    nodes.embed_weights()
    return nodes
