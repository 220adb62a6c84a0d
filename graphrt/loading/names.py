"""Finds the tensor that a user means by a name."""

from __future__ import annotations

import difflib
import re
from typing import Any

from graphrt.errors import ModelError
from graphrt.freezing.nodes import VARIABLES, Nodes, node_name, port, tensor_name
from graphrt.freezing.pruning import port_name
from graphrt.loading.source import Source

_BACKWARD = re.compile(r"(^|/)(gradients|gradient_tape)(_\d+)?/")


def short(tensor: str) -> str:
    return tensor.removesuffix(":0")


def is_backward(node: Any) -> bool:
    return bool(_BACKWARD.search(node.name))


def real_tensor(nodes: Nodes, reference: str) -> str:
    if nodes[reference].op == "IdentityN":
        reference = port_name(node_name(reference), port(reference))
    return tensor_name(reference)


def resolve(source: Source, wanted: Any, argument: str, declared: dict[str, str]) -> str | None:
    """A declared name, then an op's, a layer's, and last the end of an op's name. None if nothing has it."""
    nodes = source.nodes
    name = wanted if isinstance(wanted, str) else getattr(wanted, "name", None)
    if not isinstance(name, str):
        raise ModelError(f"Expected {argument} to be a name, an index or a tensor, found {wanted!r}.")
    if name in declared:
        return real_tensor(nodes, declared[name])
    if not re.fullmatch(r"[^:^]+(:\d+)?", name):
        return None
    if name in source.aliases:
        matches = source.aliases[name]
    elif name in nodes:
        matches = [name]
    else:
        matches = scope_results(nodes, name) or [
            f"{node.name}:{port(name)}"
            for node in nodes
            if node.name.endswith(f"/{node_name(name)}") and not is_backward(node)
        ]
    matches = [real_tensor(nodes, match) for match in matches if match in nodes]
    if len(matches) > 1:
        raise ModelError(
            f"{argument}={name!r} could mean any of {', '.join(map(short, matches[:12]))}. Pass one of these names."
        )
    if matches and port(matches[0]):
        made = nodes.tensors(matches).get_operation_by_name(node_name(matches[0])).outputs
        return matches[0] if port(matches[0]) < len(made) else None
    return matches[0] if matches else None


def scope_results(nodes: Nodes, scope: str) -> list[str]:
    """What a tf.layers or slim layer hands on: its data-dependent ops that nothing else in its scope reads."""
    inside = [node for node in nodes if node.name.startswith(f"{scope}/")]
    if not inside:
        return []
    computed = nodes.descendants(node.name for node in nodes if is_data_source(node))
    readers = nodes.consumers()
    updates = nodes.descendants(node.name for node in inside if "AssignMovingAvg" in node.name)
    forward = {
        node.name
        for node in inside
        if node.name in computed and node.name not in updates and not is_backward(node) and node.op not in VARIABLES
    }
    leaving = [
        name
        for name in forward
        if any(reader not in forward | updates and not is_backward(nodes[reader]) for reader in readers[name])
    ]
    ends = [name for name in forward if not forward.intersection(readers[name])]
    used_ends = [name for name in ends if name in leaving]
    return [f"{node.name}:0" for node in nodes.among(set(used_ends or ends))]


def is_data_source(node: Any) -> bool:
    """Where observations can enter: a placeholder for numbers, or the end of an input pipeline."""
    if node.op.startswith(("IteratorGetNext", "QueueDequeue")):
        return True
    if not node.op.startswith("Placeholder") or node.attr["dtype"].type in (7, 10):  # Strings, switches.
        return False
    return node.op != "PlaceholderWithDefault" or bool(node.attr["shape"].shape.dim)


def nearest(source: Source, name: Any) -> list[str]:
    known = [*source.inputs, *source.outputs, *source.aliases]
    known += [node.name for node in source.nodes if node.op != "Const" and not is_backward(node)]
    return difflib.get_close_matches(str(name), dict.fromkeys(known), 3)
