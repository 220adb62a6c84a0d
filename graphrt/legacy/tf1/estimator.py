"""tf.estimator: the last release of tensorflow-estimator, given the parts of TensorFlow that left after it."""

from __future__ import annotations

import functools
import importlib
import sys
from types import ModuleType
from typing import Any

from tensorflow.python.util import tf_export

from graphrt._patching import hooks, lazy, names
from graphrt._patching.missing import unsupported
from graphrt._patching.patches import patch
from graphrt.legacy.tf1 import namespace, tables

_TPU_ONLY = ("session_support", "tpu_embedding", "tpu_embedding_gradient")
_IMPLEMENTATION = "tensorflow_estimator.python.estimator"


def provide() -> None:
    why = "tensorflow-estimator exports its names through this."
    patch(tf_export, "ESTIMATOR_API_NAME", "estimator", why=why)
    for table, end in (("API_ATTRS", ""), ("API_ATTRS_V1", "_v1")):
        attributes = tf_export._Attributes(f"_estimator_api_names{end}", f"_estimator_api_constants{end}")
        patch(tf_export, table, {**getattr(tf_export, table), "estimator": attributes}, why=why)
    for module in _TPU_ONLY:
        path = f"tensorflow.python.tpu.{module}"
        hooks.provide(path, functools.partial(_tpu_module, path))
    hooks.provide("tensorflow.python.distribute.estimator_training", _coordinator_module)
    for prefix in ("tensorflow", "tensorflow.compat.v1"):
        hooks.provide(f"{prefix}.estimator", functools.partial(_api, f"{prefix}.estimator"))
    hooks.alias("tensorflow.python.estimator", _IMPLEMENTATION)
    hooks.after_import("tensorflow_estimator", _complete)


def _api(path: str) -> ModuleType:
    api = importlib.import_module("tensorflow_estimator._api.v1.estimator")
    namespace.register_submodules(api, path)
    return api


def _complete(package: Any) -> None:
    api = package.estimator
    names.attach(api._tfmw_wrapped_module, tables.ESTIMATOR)
    # The package calls itself through TensorFlow's copies of the API too.
    v2 = sys.modules["tensorflow.compat.v2"]
    for module in (v2, v2.compat.v1):
        patch(module, "estimator", api, why="TensorFlow no longer has it.")


def _tpu_module(path: str) -> ModuleType:
    """TPUEstimator imports these even with use_tpu=False, which is how BERT trains on a CPU or GPU."""

    def find(name: str) -> type:
        def refuse(*args: object, **kwargs: object) -> None:
            raise unsupported(f"{path}.{name}", "Pass use_tpu=False, or port the model to tf.distribute.TPUStrategy.")

        return type(name, (), {"__init__": refuse})

    return lazy.LazyModule(path, find)


def _coordinator_module() -> ModuleType:
    """The distribute coordinator is gone. A strategy on one machine never used it."""

    def init_run_config(config: Any, tf_config: dict[str, Any]) -> None:
        if tf_config.get("cluster") or (
            config._experimental_distribute and config._experimental_distribute.remote_cluster
        ):
            raise unsupported(
                "RunConfig(train_distribute=...) on a cluster",
                "Leave the strategy out: train_and_evaluate then uses the parameter servers in TF_CONFIG.",
            )
        if config._experimental_distribute:
            config._train_distribute = config._train_distribute or config._experimental_distribute.train_distribute
            config._eval_distribute = config._eval_distribute or config._experimental_distribute.eval_distribute
        config._distribute_coordinator_mode = None
        config._init_distributed_setting_from_environment_var(tf_config)

    module = ModuleType("tensorflow.python.distribute.estimator_training")
    vars(module).update(init_run_config=init_run_config, should_run_distribute_coordinator=lambda config: False)
    return module
