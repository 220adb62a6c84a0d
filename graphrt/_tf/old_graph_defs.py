"""Makes a GraphDef that today's TensorFlow wrote loadable on TensorFlow 1.15, with the same meaning on both."""

from __future__ import annotations

import ast
import functools
from pathlib import Path

from tensorflow.core.framework import graph_pb2, node_def_pb2, op_def_pb2
from tensorflow.core.protobuf import meta_graph_pb2

from graphrt import _vendor
from graphrt._tf.graph_defs import op_definition

# Attributes that change no result, whatever their value.
_HINTS = frozenset({
    "grad_a", "grad_b", "grad_x", "grad_y", "metadata", "debug_name", "allowed_devices", "is_files", "validate_shape",
    "replicate_on_split", "use_unbounded_threadpool", "force_synchronous", "legacy_autotune", "buffer_size_min",
    "parallel_copy", "use_default_device",
})
# Ops that only advise the runtime.
_IDLE = frozenset({"DisableCopyOnRead"})


@functools.cache
def old_ops() -> dict[str, op_def_pb2.OpDef]:
    """TensorFlow 1.15's ops, whose definitions end each of its generated modules."""
    marker = b"_op_def_lib = _InitOpDefLibrary("
    found = op_def_pb2.OpList()
    for folder in ("ops", "training"):
        for module in Path(_vendor.folder("tensorflow-1.15.5"), "tensorflow_core", "python", folder).glob("gen_*.py"):
            literal = module.read_bytes().rpartition(marker)[2].strip().removesuffix(b")")
            found.MergeFromString(ast.literal_eval(literal.decode("ascii")))
    return {op.name: op for op in found.op}


@functools.cache
def _new_attributes(op_type: str) -> list[op_def_pb2.OpDef.AttrDef] | None:
    """None for an op that 1.15 lacks. A function's name or a custom op is not TensorFlow's to judge."""
    today = op_definition(op_type)
    if today is None:
        return []
    if op_type not in old_ops():
        return None
    known = {attribute.name for attribute in old_ops()[op_type].attr}
    return [attribute for attribute in today.attr if attribute.name not in known]


def for_tf115(graph_def: graph_pb2.GraphDef) -> list[str]:
    """Edits `graph_def` in place. Returns what is left that 1.15 lacks, as "Op" or "Op.attribute"."""
    lacking: set[str] = set()
    for node in graph_def.node:
        _turn_back(node, lacking)
    for function in graph_def.library.function:
        function.ClearField("resource_arg_unique_id")
        function.signature.ClearField("is_distributed_communication")
        for argument in (*function.signature.input_arg, *function.signature.output_arg):
            argument.ClearField("handle_data")
            argument.ClearField("experimental_full_type")
        for node in function.node_def:
            _turn_back(node, lacking)
    graph_def.library.ClearField("registered_gradients")
    graph_def.ClearField("debug_info")
    return sorted(lacking)


def meta_graph_for_tf115(meta_graph: meta_graph_pb2.MetaGraphDef) -> list[str]:
    """As for_tf115. The op definitions inside become 1.15's too, since its parser of text refuses newer fields."""
    lacking = for_tf115(meta_graph.graph_def)
    for op in meta_graph.meta_info_def.stripped_op_list.op:
        if op.name in old_ops() and not any(entry.startswith(f"{op.name}.") for entry in lacking):
            op.CopyFrom(old_ops()[op.name])
    return lacking


def _turn_back(node: node_def_pb2.NodeDef, lacking: set[str]) -> None:
    node.ClearField("experimental_type")
    if node.op in _IDLE:
        node.op = "NoOp"
        node.input[:] = [name if name[0] == "^" else "^" + name.partition(":")[0] for name in node.input]
    new = _new_attributes(node.op)
    if new is None:
        lacking.add(node.op)
    for attribute in new or ():
        if attribute.name in node.attr:
            if attribute.name in _HINTS or node.attr[attribute.name] == attribute.default_value:
                del node.attr[attribute.name]
            else:
                lacking.add(f"{node.op}.{attribute.name}")
