"""Decides which ops an encoder may hold. A model file must not reach Python, files or the network."""

from __future__ import annotations

from collections.abc import Iterable

from graphrt._tf.graph_defs import op_definition
from graphrt.errors import ModelError
from graphrt.freezing.nodes import Node, writes_variable
from graphrt.freezing.sampling import is_random

# Stateful by TensorFlow's book, but their state lasts for one run.
_HARMLESS = ("TensorArray", "Stack", "Assert", "CheckNumerics")
# Stateless by that book, but they touch the world outside.
_OUTSIDE = (
    "ReadFile",
    "WriteFile",
    "MatchingFiles",
    "ImmutableConst",
    "Debug",
    "Rpc",
    "TryRpc",
    "LoadAndRemap",
    "GenerateVocabRemapping",
    "MergeV2Checkpoints",
)


def require_pure(nodes: Iterable[Node]) -> None:
    for node in nodes:
        definition = op_definition(node.op)
        if definition is None:
            problem = "this TensorFlow doesn't have (load a custom op first, with tf.load_op_library)"
        elif "PyFunc" in node.op:
            problem = "calls Python code that isn't part of the graph"
        elif writes_variable(node):
            problem = "changes a variable in a way that an encoder cannot carry as state (a graphrt.Runtime can)"
        elif node.op.startswith(_OUTSIDE) or any(
            attribute.type.endswith(("func", "func)")) for attribute in definition.attr
        ):
            problem = "could reach outside the graph"
        elif definition.is_stateful and not (is_random(node) or node.op.startswith(_HARMLESS)):
            problem = "keeps state or reaches outside the graph"
        else:
            continue
        raise ModelError(
            f"The output needs {node.name}, a {node.op} op, which {problem}. "
            "Pass input= a tensor after it, or output= one before it."
        )
