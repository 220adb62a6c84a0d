"""The reference engine: a finalized graph on a long-lived Session."""

from __future__ import annotations

import math
import threading

import numpy as np
import tensorflow as tf

from graphrt import _process
from graphrt._tf import callables
from graphrt._tf.locked_graph import LockedGraph
from graphrt._tf.session import PrivateSession, device_name
from graphrt.errors import ClosedError
from graphrt.freezing import large_constants, sampling
from graphrt.freezing.nodes import Nodes, node_name
from graphrt.model.engines.base import Engine
from graphrt.model.model import FrozenModel
from graphrt.model.noise import Noise

_SMALL_MODEL_BYTES = 1 << 20
# Waking a pool costs up to 0.1 ms for each op, so a run of fewer multiply-adds than this is faster without one.
_WORK_FOR_THREADS = 1 << 25
_LEAST_WORK_PER_ELEMENT = 128
# Elements. Convolutions have fewer, and gain from a filter that TensorFlow knows to be constant.
_FED_FROM = 1 << 22


class SessionEngine(Engine):
    """A Session's pool has a fixed size, so light runs and heavy runs each get a Session, when the first one comes."""

    def __init__(
        self, model: FrozenModel, device: str = "cpu", threads: int | None = None, fed_from: int = _FED_FROM
    ) -> None:
        super().__init__(model)
        nodes = Nodes(tf.compat.v1.GraphDef.FromString(model.graph))
        self.takes_seed = sampling.feed_seeds(nodes)
        weights = large_constants.feed_instead(nodes, fed_from) if device == "cpu" else {}
        self._weights = tuple(weights.values())
        self._device, self._threads, self._config = device, threads, _config(nodes, model, device)
        self.graph = LockedGraph()
        with self.graph.as_default(), self.graph.device(device_name(device)):
            tf.import_graph_def(nodes.graph_def(node.name for node in nodes), name="")
        self.graph.finalize()
        self._feeds = [model.input, *([f"{sampling.SEED}:0"] if self.takes_seed else []), *weights]
        self._fetch = _last_real_tensor(nodes, model)
        has_choice = device == "cpu" and threads != 1 and _process.own_pools_certain
        self._largest_light_input = _WORK_FOR_THREADS / _work_per_element(self.graph, model) if has_choice else -1
        self._bound: dict[bool, tuple[callables.RawCall, PrivateSession]] = {}
        self._opening, self._closed = threading.Lock(), False

    def run(self, value: np.ndarray, noise: Noise) -> np.ndarray:
        is_light = value.size <= self._largest_light_input
        call, session = self._bound.get(is_light) or self._open(is_light)
        try:
            return call(((value, noise.next()) if self.takes_seed else (value,)) + self._weights)[0]
        except (tf.errors.OpError, RuntimeError) as error:
            raise session.explain(error, "run the encoder") from error

    def _open(self, is_light: bool) -> tuple[callables.RawCall, PrivateSession]:
        with self._opening:
            if self._closed:
                raise ClosedError("Cannot run the encoder after close(). Load it again, or close it later.")
            if is_light not in self._bound:
                session = PrivateSession(self.graph, self._device, 1 if is_light else self._threads, self._config)
                self._bound[is_light] = callables.bind(session, self._feeds, [self._fetch]), session
            return self._bound[is_light]

    def close(self) -> None:
        with self._opening:
            self._closed = True
        for _, session in self._bound.values():
            session.close()


def _work_per_element(graph: tf.Graph, model: FrozenModel) -> float:
    """Multiply-adds for each element of the input, roughly: an open axis counts as one."""

    def sizes(tensor: tf.Tensor) -> list[int]:
        return [size or 1 for size in tensor.shape.as_list()] if tensor.shape.rank else [1]

    products = [op for op in graph.get_operations() if "Conv" in op.type or "MatMul" in op.type or op.type == "Einsum"]
    work = 0
    for op in products:
        weights = sizes(op.inputs[:2][-1])
        work += math.prod(sizes(op.outputs[0])[:-1]) * math.prod(weights if "Conv" in op.type else weights[-2:])
    return max(work / math.prod(sizes(graph.get_tensor_by_name(model.input))), _LEAST_WORK_PER_ELEMENT)


def _config(nodes: Nodes, model: FrozenModel, device: str) -> tf.compat.v1.ConfigProto:
    config = tf.compat.v1.ConfigProto()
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
