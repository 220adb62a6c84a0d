"""How `tf.data` has changed: it reads ahead unasked, and has lost fields of Options and names of Optional."""

from __future__ import annotations

import os
import re
from types import ModuleType, SimpleNamespace
from typing import Any

from graphrt._patching import hooks
from graphrt._patching.missing import unsupported
from graphrt._patching.patches import patch
from graphrt.legacy.tf1.builders import ledger, routing
from graphrt.legacy.tf1.builders.ledger import Function
from graphrt.legacy.tf1.builders.routing import for_old_code

_AUTOTUNE = -1
_MAY_END = re.compile("PyFunc|GetNext|Dequeue|Reader|ReadFile|CountUpTo|Take|Dataset|Call|While|If$|Case")
_SPEED_ONLY = "autotune autotune_algorithm autotune_buffers autotune_cpu_budget filter_with_random_uniform_fusion"


def restore() -> None:
    hooks.after_import("tensorflow.python.data.ops.options", _add_fields)
    optional = "tensorflow.python.data.ops.optional_ops:Optional"
    patch(optional, "value_structure", property(lambda self: self.element_spec), why="It was renamed to element_spec.")
    patch(optional, "none_from_structure", classmethod(lambda cls, value_structure: cls.empty(value_structure)),
          why="It was renamed to empty.")
    why = "Reading ahead would change what a generator draws, and which value of a variable a map sees."
    patch("tensorflow.python.data.ops.dataset_ops:DatasetV2", "_apply_debug_options", wrap=_before_iterating, why=why)
    patch("tensorflow.python.data.ops.iterator_ops:Iterator", "make_initializer", wrap=_before_initializing, why=why)
    patch("tensorflow.python.data.ops.dataset_ops:DatasetV2", "interleave", wrap=_cycling_over_the_cores)
    for op in ("map_dataset", "parallel_map_dataset_v2"):
        routing.intercept(f"gen_dataset_ops:{op}", _keeping_the_length)


def _keeping_the_length(today: Function, *args: object, f: Any, **kwargs: object) -> object:
    """A mapped dataset had its input's cardinality, from which Keras takes the steps of an epoch.

    Today's has it only if the function may not end the dataset by an OutOfRangeError, as a few ops do.
    """
    operations = f.graph.get_operations() if hasattr(f, "graph") else ()
    if operations and not any(_MAY_END.search(op.type) for op in operations):
        kwargs["preserve_cardinality"] = True
    return today(*args, f=f, **kwargs)


def _cycling_over_the_cores(today: Function) -> Function:
    """Unless it is given, the cycle length was the number of cores, whatever the number of parallel calls."""

    def interleave(
        dataset: object, map_func: Function, cycle_length: object = None, *more: object, **named: object
    ) -> object:
        if (cycle_length is None or isinstance(cycle_length, int) and cycle_length == _AUTOTUNE) and for_old_code():
            cycle_length = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return today(dataset, map_func, cycle_length, *more, **named)

    return interleave


def _before_iterating(today: Function) -> Function:
    return lambda dataset: _on_demand(today(dataset))


def _before_initializing(today: Function) -> Function:
    return lambda iterator, dataset, name=None: today(iterator, _on_demand(dataset), name)


def _on_demand(dataset: Any) -> Any:
    from tensorflow.python.data.ops import dataset_ops, options

    if not isinstance(dataset, dataset_ops.DatasetV2) or not for_old_code():
        return dataset
    without_prefetch = options.Options()
    without_prefetch.experimental_optimization.inject_prefetch = False
    with ledger.counted_as(0):
        return dataset_ops._OptionsDataset(dataset, without_prefetch)


def _add_fields(options: ModuleType) -> None:
    why = "This option of 1.15 changed the speed of a pipeline, not its elements. It is kept, and has no effect."
    for name in _SPEED_ONLY.split():
        patch(options.OptimizationOptions, name, options.options_lib.create_option(name, object, why), why=why)
    patch(options.OptimizationOptions, "map_vectorization", property(_vectorization), why=why)
    patch(options.OptimizationOptions, "hoist_random_uniform", property(lambda _: None, _refuse_hoisting),
          why="It changed the draws, so it cannot be ignored.")
    patch(options.Options, "experimental_stats", property(_refuse_statistics), why="Says that statistics are gone.")
    policy = options.AutoShardPolicy

    def set_auto_shard(self: Any, on: bool) -> None:
        self.auto_shard_policy = policy.AUTO if on else policy.OFF

    patch(options.DistributeOptions, "auto_shard",
          property(lambda self: self.auto_shard_policy != policy.OFF, set_auto_shard), why="It became a policy.")


def _vectorization(options: object) -> SimpleNamespace:
    return vars(options).setdefault("_vectorization", SimpleNamespace(enabled=None, use_choose_fastest=None))


def _refuse_statistics(options: object) -> None:
    raise unsupported("Options.experimental_stats", "Remove the line, or time the pipeline with tf.profiler.")


def _refuse_hoisting(options: object, on: bool) -> None:
    if on:
        raise unsupported("OptimizationOptions.hoist_random_uniform", "Remove the line: map() then draws by itself.")
