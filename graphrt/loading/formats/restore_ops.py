"""Reads a graph's variables from a checkpoint as its own Saver would, without running any op from the file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt.errors import InputError
from graphrt.freezing.nodes import Nodes, node_name, port
from graphrt.runtime import checkpoints
from graphrt.runtime.checkpoints import Slot


def reader(nodes: Nodes, restore_op: str | None, path: Any) -> Callable[[list[str]], Mapping[str, np.ndarray]]:
    if not isinstance(path, Path):
        raise InputError(f"Expected weights= to be a checkpoint's path for this format, found {type(path).__name__}.")
    slots = _slots(nodes, restore_op)
    return lambda names: checkpoints.read(path, {name: slots.get(name, Slot(name)) for name in names})


def _slots(nodes: Nodes, restore_op: str | None) -> dict[str, Slot]:
    """A Saver may store a variable under another name, or as a part of a larger one."""
    known = restore_op and restore_op in nodes
    slots: dict[str, Slot] = {}
    for node in nodes.among(nodes.ancestors([str(restore_op)], control=True)) if known else nodes:
        if node.op not in ("Assign", "AssignVariableOp"):
            continue
        value = nodes.origin(node.input[1])
        restore = nodes[value]
        if restore.op in ("RestoreV2", "RestoreSlice", "Restore"):
            key = _text(nodes, restore.input[1], port(value))
            part = "" if restore.op == "Restore" else _text(nodes, restore.input[2], port(value))
            slots.setdefault(node_name(nodes.origin(node.input[0])), Slot(key, _slices(part)))
    return slots


def _text(nodes: Nodes, reference: str, index: int) -> str:
    return tf.make_ndarray(nodes[nodes.origin(reference)].attr["value"].tensor).ravel()[index].decode()


def _slices(shape_and_slice: str) -> tuple[slice, ...]:
    """From "10 4 0,5:-": the full shape, then start,length or a dash for each axis."""
    extents = [extent.split(",") for extent in shape_and_slice.rpartition(" ")[2].split(":") if extent]
    return tuple(
        slice(None) if extent == ["-"] else slice(int(extent[0]), int(extent[0]) + int(extent[1])) for extent in extents
    )
