"""One named thing that a Runtime can run."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt._tf import callables
from graphrt.errors import InputError, ModelError
from graphrt.freezing.nodes import writes_variable
from graphrt.spec import Spec

_VARIABLES = {"Variable", "VariableV2", "VarHandleOp"}
_READS = _VARIABLES | {"ReadVariableOp", "ResourceGather"}
_MAY_WAIT = ("Queue", "Barrier", "Stage", "Unstage")


def _ancestors(ops: Iterable[tf.Operation]) -> set[tf.Operation]:
    seen, pending = set(), list(ops)
    while pending:
        op = pending.pop()
        if op not in seen:
            seen.add(op)
            pending += [tensor.op for tensor in op.inputs] + list(op.control_inputs)
    return seen


class EntryPoint:
    def __init__(
        self, name: str, fetches: Any, placeholders: Mapping[str, tf.Tensor], specs: Mapping[str, Spec], graph: tf.Graph
    ) -> None:
        self.name = name
        self._pack = _packer(fetches)
        self._leaves = [self._graph_element(leaf, graph) for leaf in tf.nest.flatten(fetches)]
        self.ops = _ancestors(getattr(leaf, "op", leaf) for leaf in self._leaves)
        self._inputs = {key: specs[key] for key, tensor in placeholders.items() if tensor.op in self.ops}
        self._feeds = [placeholders[key].name for key in self._inputs]
        for op in self.ops:
            if op.type == "Placeholder" and op.outputs[0].name not in self._feeds:
                raise ModelError(
                    f"The entry point {name!r} needs the placeholder {op.name!r}, which the build function made "
                    "itself. Add it to `inputs` and take it as an argument."
                )
        self._harmless = all(map(_changes_nothing, self.ops))
        self.changes_weights = any(writes_variable(op.node_def) for op in self.ops)
        trains = any("Apply" in op.type for op in self.ops)
        self.tensors = {} if trains else _tensors_by_path(name, fetches, self._leaves)
        # A call that waits on a queue must not keep out the call that would fill it.
        self.takes_turns = any(op.type in _VARIABLES for op in self.ops) and not any(
            word in op.type for op in self.ops for word in _MAY_WAIT
        )

    def _graph_element(self, leaf: Any, graph: tf.Graph) -> tf.Tensor | tf.Operation:
        if isinstance(leaf, tf.Operation) and leaf.graph is graph:
            return leaf
        if isinstance(leaf, tf.Tensor | tf.Variable) and getattr(leaf, "graph", None) is graph:
            return tf.identity(leaf)  # A callable cannot fetch a tensor that it feeds, nor one twice.
        raise ModelError(
            f"Expected the entry point {self.name!r} to hold tensors, variables or ops made in the build function, "
            f"found {leaf!r}. Return what should be run."
        )

    def connect(self, session: tf.compat.v1.Session) -> None:
        """Compile the call, and run it once if that can change nothing."""
        self._fetched = [isinstance(leaf, tf.Tensor) for leaf in self._leaves]
        tensors = [leaf.name for leaf in self._leaves if isinstance(leaf, tf.Tensor)]
        ops = [leaf.name for leaf in self._leaves if isinstance(leaf, tf.Operation)]
        self.call = callables.bind(session, self._feeds, tensors, ops)
        if self._harmless:
            try:
                self.call(tuple(spec.sample() for spec in self._inputs.values()))
            except tf.errors.InvalidArgumentError:
                return  # Zeros are not valid data for every model; a real call reports a real fault.

    def arguments(self, positional: tuple[Any, ...], named: dict[str, Any]) -> tuple[np.ndarray, ...]:
        given = dict(zip(self._inputs, positional, strict=False))
        repeated = given.keys() & named.keys()
        given |= named
        if repeated or len(positional) > len(self._inputs) or not given.keys() >= self._inputs.keys():
            raise InputError(
                f"The entry point {self.name!r} takes ({', '.join(self._inputs)}), found {len(positional)} "
                f"positional argument(s) and the names ({', '.join(named)}). Pass each input once."
            )
        return tuple(spec.convert(given[key], f"the input {key!r}") for key, spec in self._inputs.items())

    def run(self, arguments: tuple[np.ndarray, ...]) -> Any:
        # A variable or a queue would keep the very buffer that it is fed.
        values = iter(self.call(arguments if self._harmless else tuple(array.copy() for array in arguments)))
        # Copies, because a raw result may be the very memory of an input, a constant or a variable.
        leaves = [np.array(next(values))[()] if fetched else None for fetched in self._fetched]
        return self._pack(leaves)


def _tensors_by_path(name: str, fetches: Any, leaves: list[Any]) -> dict[str, str]:
    keys = sorted(fetches) if isinstance(fetches, Mapping) and len(fetches) == len(leaves) else range(len(leaves))
    paths = [f"{name}/{key}" for key in keys] if tf.nest.is_nested(fetches) else [name]
    return {path: leaf.name for path, leaf in zip(paths, leaves, strict=True) if isinstance(leaf, tf.Tensor)}


def _packer(structure: Any) -> Callable[[list[Any]], Any]:
    """tf.nest takes longer than a small graph does, so the usual structures go without it."""
    if not tf.nest.is_nested(structure):
        return operator.itemgetter(0)
    if type(structure) in (list, tuple) and not any(map(tf.nest.is_nested, structure)):
        return type(structure)
    if type(structure) is dict and not any(map(tf.nest.is_nested, structure.values())):
        positions = {key: sorted(structure).index(key) for key in structure}
        return lambda leaves: {key: leaves[position] for key, position in positions.items()}
    return functools.partial(tf.nest.pack_sequence_as, structure)


def _changes_nothing(op: tf.Operation) -> bool:
    writes_reference = any(argument.is_ref for argument in op.op_def.input_arg)
    return op.type in _READS or not (op.op_def.is_stateful or writes_reference or "PyFunc" in op.type)
