"""Makes a GraphDef that today's TensorFlow wrote loadable on TensorFlow 1.15, with the same meaning on both."""

from __future__ import annotations

import ast
import collections
import functools
from collections.abc import MutableSequence
from pathlib import Path

from tensorflow.core.framework import graph_pb2, node_def_pb2, op_def_pb2
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.types_pb2 import DT_BOOL, DT_INT32, DT_INT64
from tensorflow.core.protobuf import meta_graph_pb2

from graphrt import _vendor
from graphrt._tf.graph_defs import op_definition

# Attributes that change no result, whatever their value.
_HINTS = frozenset({
    "grad_a", "grad_b", "grad_x", "grad_y", "metadata", "debug_name", "allowed_devices", "is_files", "validate_shape",
    "replicate_on_split", "use_unbounded_threadpool", "force_synchronous", "legacy_autotune", "buffer_size_min",
    "parallel_copy", "use_default_device",
})
# Where an OptionsDataset keeps its options meanwhile. 1.15 ignores an attribute with a leading underscore.
KEPT_OPTIONS = "_serialized_options"
# Ops that take the same inputs as an older one, to which their own attributes are only advice.
_OLDER = {
    "DisableCopyOnRead": "NoOp",
    **dict.fromkeys(("RewriteDataset", "OptionsDataset", "FinalizeDataset"), "ModelDataset"),
    "ParallelMapDatasetV2": "ParallelMapDataset",
    "LegacyParallelInterleaveDatasetV2": "ParallelInterleaveDataset",
    "ParallelInterleaveDatasetV4": "ParallelInterleaveDatasetV2",
    "ParseExampleDatasetV2": "ParseExampleDataset",
    "CSVDatasetV2": "CSVDataset",
}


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
    _turn_all_back(graph_def.node, lacking, in_function=False)
    for function in graph_def.library.function:
        function.ClearField("resource_arg_unique_id")
        function.signature.ClearField("is_distributed_communication")
        for argument in (*function.signature.input_arg, *function.signature.output_arg):
            argument.ClearField("handle_data")
            argument.ClearField("experimental_full_type")
        _turn_all_back(function.node_def, lacking, in_function=True)
    graph_def.library.ClearField("registered_gradients")
    graph_def.ClearField("debug_info")
    forget_disputed_shapes(graph_def)
    return sorted(lacking)


def meta_graph_for_tf115(meta_graph: meta_graph_pb2.MetaGraphDef) -> list[str]:
    """As for_tf115. The op definitions inside become 1.15's too, since its parser of text refuses newer fields."""
    lacking = for_tf115(meta_graph.graph_def)
    for op in meta_graph.meta_info_def.stripped_op_list.op:
        if op.name in old_ops() and not any(entry.startswith(f"{op.name}.") for entry in lacking):
            op.CopyFrom(old_ops()[op.name])
    return lacking


def restore_options(graph_def: graph_pb2.GraphDef) -> None:
    """Gives datasets their options back. Without them an iterator reads ahead, and its checkpoint does not fit."""
    for nodes in (graph_def.node, *(function.node_def for function in graph_def.library.function)):
        for node in (node for node in nodes if KEPT_OPTIONS in node.attr):
            node.op = "OptionsDataset"
            node.attr["serialized_options"].CopyFrom(node.attr[KEPT_OPTIONS])
            for name in (KEPT_OPTIONS, "algorithm", "cpu_budget", "ram_budget"):
                node.attr.pop(name, None)


def forget_disputed_shapes(graph_def: graph_pb2.GraphDef) -> None:
    """The two versions infer other shapes for the unused outputs of batch norm's gradient, and refuse each other's."""
    reached = [node for node in graph_def.node if node.op.startswith("FusedBatchNormGrad")]
    if not reached:
        return
    users = collections.defaultdict(list)
    for node in graph_def.node:
        for name in node.input:
            users[name.removesuffix(":0")].append(node)
    seen = {node.name for node in reached}
    for node in reached:  # The list grows.
        node.attr.pop("_output_shapes", None)
        for port in (":3", ":4") if node.op.startswith("FusedBatchNormGrad") else ("", ":1"):
            later = [user for user in users[node.name + port] if user.name not in seen]
            seen.update(user.name for user in later)
            reached += later


def _turn_all_back(nodes: MutableSequence[node_def_pb2.NodeDef], lacking: set[str], in_function: bool) -> None:
    for node in list(nodes):
        if node.op in _OLDER and not ("ragged_keys" in node.attr and node.attr["ragged_keys"].list.s):
            nodes.extend(_make_older(node, in_function))
        _turn_back(node, lacking)


def _make_older(node: node_def_pb2.NodeDef, in_function: bool) -> list[node_def_pb2.NodeDef]:
    """Returns the further nodes that the older op needs."""
    inputs = [name for name in node.input if name[0] != "^"]
    controls = [name for name in node.input if name[0] == "^"]
    more: list[node_def_pb2.NodeDef] = []

    def helper(op_type: str, output: str, sources: list[str], **attributes: AttrValue) -> str:
        name = f"{node.name}/for_tf115_{len(more)}"
        more.append(node_def_pb2.NodeDef(name=name, op=op_type, input=sources, attr=attributes, device=node.device))
        return f"{name}:{output}:0" if in_function else name

    is_sloppy = "deterministic" in node.attr and node.attr["deterministic"].s == b"false"
    if node.op == "DisableCopyOnRead":
        inputs = ["^" + name.partition(":")[0] for name in inputs]
    elif node.op == "OptionsDataset":
        node.attr[KEPT_OPTIONS].CopyFrom(node.attr["serialized_options"])
    elif node.op == "RewriteDataset":
        del inputs[1:]
    elif node.op == "ParallelMapDatasetV2":
        inputs[-1] = helper("Cast", "y", inputs[-1:], SrcT=AttrValue(type=DT_INT64), DstT=AttrValue(type=DT_INT32))
    elif node.op == "LegacyParallelInterleaveDatasetV2":
        flag = AttrValue(tensor={"dtype": DT_BOOL, "tensor_shape": {}, "bool_val": [is_sloppy]})
        inputs.insert(-2, helper("Const", "output", [], dtype=AttrValue(type=DT_BOOL), value=flag))
    elif node.op == "ParallelInterleaveDatasetV4":
        del inputs[-3:-1]  # The sizes of its buffers.
    elif node.op == "CSVDatasetV2":
        del inputs[-1]  # Columns to leave out, which 1.15's API cannot name.
    node.op, node.input[:] = _OLDER[node.op], inputs + controls
    known = {attribute.name for attribute in old_ops()[node.op].attr}
    for name in [name for name in node.attr if name not in known and name[0] != "_"]:
        del node.attr[name]
    if "sloppy" in known:
        node.attr["sloppy"].b = is_sloppy
    return more


def _turn_back(node: node_def_pb2.NodeDef, lacking: set[str]) -> None:
    node.ClearField("experimental_type")
    new = _new_attributes(node.op)
    if new is None:
        lacking.add(node.op)
    for attribute in new or ():
        if attribute.name in node.attr:
            if attribute.name in _HINTS or node.attr[attribute.name] == attribute.default_value:
                del node.attr[attribute.name]
            else:
                lacking.add(f"{node.op}.{attribute.name}")
