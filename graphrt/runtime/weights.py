"""Matches weights given as a checkpoint, a dict or an ordered list to a graph's variables."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from graphrt._files import local_path
from graphrt.errors import InputError, ModelError
from graphrt.runtime import checkpoints, weight_files
from graphrt.spec import Spec

Weights = str | os.PathLike[str] | Mapping[str, Any] | Sequence[Any]


def graph_variables(graph: tf.Graph) -> dict[str, tf.Variable]:
    """By name, in order of creation."""
    keys = tf.compat.v1.GraphKeys
    variables = graph.get_collection(keys.GLOBAL_VARIABLES) + graph.get_collection(keys.TRAINABLE_VARIABLES)
    return {variable.op.name: variable for variable in variables}


def match_weights(graph: tf.Graph, weights: Weights, wanted: Collection[str]) -> dict[str, np.ndarray]:
    """Checked values by variable name. A checkpoint must have all that are `wanted`; a dict may have some."""
    variables = graph_variables(graph)
    found: Mapping[str, Any]
    if isinstance(weights, str | os.PathLike) and weight_files.is_weight_file(path := local_path(weights)):
        weights = stored = weight_files.read(path)
        if isinstance(stored, dict):
            weights = weight_files.by_variable(stored, list(variables))
            if missing := [name for name in wanted if name in variables and name not in weights]:
                raise ModelError(
                    f"{path} has no value for {', '.join(missing[:5])}. Its names are: {', '.join(list(stored)[:12])}. "
                    "Give the variables those names, or pass weights= a dict or a list made from the file."
                )
    if isinstance(weights, str | os.PathLike):
        found = checkpoints.read(weights, {name: _slot(variables[name]) for name in wanted if name in variables})
    elif isinstance(weights, Mapping):
        found = {str(name).removesuffix(":0"): value for name, value in weights.items()}
    elif isinstance(weights, Sequence | np.ndarray):
        found = dict(zip(_names_in_order(graph, len(weights)), weights, strict=True))
    else:
        raise InputError(f"Expected weights as a checkpoint path, a dict or a list, found {type(weights).__name__}.")
    unknown = sorted(found.keys() - variables.keys())
    if unknown:
        raise InputError(f"There is no variable {unknown[0]!r}. The variables are: {', '.join(variables) or 'none'}.")
    specs = {name: Spec(variables[name].shape, variables[name].dtype.base_dtype) for name in found}
    return {name: checked(name, specs[name], value) for name, value in found.items()}


def checked(name: str, spec: Spec, value: Any) -> np.ndarray:
    array = Spec([None] * np.ndim(value), spec.dtype).convert(value, f"the weights of {name}")
    if not spec._fits(array.shape):
        raise ModelError(
            f"The variable {name} has shape {spec.shape}, but the weights given for it have shape {array.shape}. "
            "They belong to another model, or are in another order."
        )
    return array


def _slot(variable: tf.Variable) -> checkpoints.Slot:
    with variable.graph.as_default():
        return checkpoints.slot_of(variable.to_proto())


def _names_in_order(graph: tf.Graph, count: int) -> list[str]:
    everything = list(graph_variables(graph))
    trainable = [variable.op.name for variable in graph.get_collection(tf.compat.v1.GraphKeys.TRAINABLE_VARIABLES)]
    for names in (everything, trainable):
        if len(names) == count:
            return names
    raise ModelError(
        f"Expected one array for each of the {len(everything)} variables, or for each of the {len(trainable)} "
        f"trainable ones, found {count} arrays. The order is: {', '.join(everything)}."
    )
