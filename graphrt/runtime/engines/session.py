"""The reference engine: a finalized graph on one long-lived Session."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from graphrt import _process
from graphrt._tf import callables
from graphrt._tf.locked_graph import LockedGraph
from graphrt.runtime.engines.base import Engine
from graphrt.runtime.freezing import sampling
from graphrt.runtime.freezing.nodes import Nodes, node_name
from graphrt.runtime.frozen_model import FrozenModel
from graphrt.runtime.noise import Noise
from graphrt.runtime.session import PrivateSession, device_name

_SMALL_MODEL_BYTES = 1 << 20


class SessionEngine(Engine):
    def __init__(self, model: FrozenModel, device: str = "cpu", threads: int | None = None) -> None:
        super().__init__(model)
        nodes = Nodes(tf.compat.v1.GraphDef.FromString(model.graph))
        self.takes_seed = sampling.feed_seeds(nodes)
        self.graph = LockedGraph()
        self._session = PrivateSession(self.graph, device, _config(nodes, model, device, threads))
        with self.graph.as_default(), self.graph.device(device_name(device)):
            tf.import_graph_def(nodes.graph_def(node.name for node in nodes), name="")
        self.graph.finalize()
        feeds = [model.input, f"{sampling.SEED}:0"] if self.takes_seed else [model.input]
        self._call = callables.bind(self._session, feeds, [_last_real_tensor(nodes, model)])

    def run(self, value: np.ndarray, noise: Noise) -> np.ndarray:
        try:
            return self._call((value, noise.next()) if self.takes_seed else (value,))[0]
        except (tf.errors.OpError, RuntimeError) as error:
            raise self._session.explain(error, "run the encoder") from error

    def close(self) -> None:
        self._session.close()


def _config(nodes: Nodes, model: FrozenModel, device: str, threads: int | None) -> tf.compat.v1.ConfigProto:
    config = tf.compat.v1.ConfigProto()
    if (
        threads and _process.own_pools_certain
    ):  # Or this could become the size of the pool that the user's Sessions share.
        config.intra_op_parallelism_threads = threads
    if device != "cpu":
        return config
    ops = {node.op for node in nodes}
    if not any(op in ("Switch", "_SwitchN", "Merge") or op.startswith(("TensorArray", "Stack")) for op in ops):
        # It skips the general executor's bookkeeping, and still splits large ops over the intra-op pool.
        config.experimental.executor_type = "SINGLE_THREADED_EXECUTOR"
    if callables.uses_onednn() and len(model.graph) < _SMALL_MODEL_BYTES and not any("Conv" in op for op in ops):
        # oneDNN's fused matmul has a set-up cost per call that is several times a small layer's arithmetic.
        config.graph_options.rewrite_options.remapping = config.graph_options.rewrite_options.OFF
    return config


def _last_real_tensor(nodes: Nodes, model: FrozenModel) -> str:
    """Trailing Identity ops only name the result, and each op counts in a small model."""
    tensor = model.output
    while nodes[tensor].op == "Identity" and len(nodes[tensor].input) == 1:
        if node_name(nodes[tensor].input[0]) == node_name(model.input):
            break
        tensor = nodes[tensor].input[0]
    return tensor if ":" in tensor else f"{tensor}:0"
