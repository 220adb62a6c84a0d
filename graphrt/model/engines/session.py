"""The reference engine: a finalized graph on a long-lived Session."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from graphrt import _process
from graphrt._arrays import aligned
from graphrt._tf import callables
from graphrt._tf.locked_graph import LockedGraph
from graphrt._tf.session import PrivateSession, device_name, summary
from graphrt.errors import ClosedError, ModelError
from graphrt.freezing import sampling
from graphrt.freezing.nodes import PREPROCESSING, Nodes, tensor_name
from graphrt.model.engines.base import Engine
from graphrt.model.engines.starting import Settings
from graphrt.model.model import Model
from graphrt.model.noise import Noise

_SMALL_MODEL_BYTES = 1 << 20
# Waking a pool costs up to 0.1 ms for each op, so a run of fewer multiply-adds than this is faster without one.
_WORK_FOR_THREADS = 1 << 25
_LEAST_WORK_PER_ELEMENT = 128
# A convolution gains from a filter that TensorFlow knows to be constant, but a constant is held several times over.
_MOST_CONSTANT_BYTES = 24 << 20
_ALWAYS_FED_ELEMENTS = 1 << 22


class SessionEngine(Engine):
    """A Session's pool has a fixed size, so light runs and heavy runs each get a Session, when the first one comes."""

    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(model)
        device, nodes = settings.device, Nodes.parse(model.graph, model.weights)
        self._takes_seed = sampling.feed_seeds(nodes)
        if not settings.weights_change:
            nodes.embed_weights(_better_as_constants(model) if device == "cpu" else None)
        self._fed_weights = list(nodes.weights)
        self.take_weights(model)
        self._device, self._threads, self._config = device, settings.threads, _config(nodes, model, device)
        self._feeds = model.feeds + [f"{name}:0" for name in [sampling.SEED] * self._takes_seed + self._fed_weights]
        self._fetches = _last_real_tensors(nodes, model.fetches, self._feeds)
        self.graph = _placed(nodes, device)
        has_choice = device == "cpu" and settings.threads != 1 and _process.own_pools_certain
        self._largest_light_input = _WORK_FOR_THREADS / _work_per_element(self.graph, model) if has_choice else -1
        self._bound: dict[bool, tuple[callables.RawCall, PrivateSession]] = {}
        self._opening, self._closed = threading.Lock(), False

    def take_weights(self, model: Model) -> None:
        """Of a model with the same graph."""
        self.model, self._weights = model, tuple(aligned(model.weights[name]) for name in self._fed_weights)

    def run(self, values: tuple[np.ndarray, ...], noise: Noise) -> Sequence[np.ndarray]:
        is_light = values[0].size <= self._largest_light_input
        call, session = self._bound.get(is_light) or self._open(is_light)
        try:
            return call(((*values, noise.next()) if self._takes_seed else values) + self._weights)
        except (tf.errors.OpError, RuntimeError) as error:
            raise session.explain(error, "run the encoder") from error

    def _open(self, is_light: bool) -> tuple[callables.RawCall, PrivateSession]:
        with self._opening:
            if self._closed:
                raise ClosedError("Cannot run the encoder after close(). Load it again, or close it later.")
            if is_light not in self._bound:
                session = PrivateSession(self.graph, self._device, 1 if is_light else self._threads, self._config)
                try:
                    self._bound[is_light] = callables.bind(session, self._feeds, self._fetches), session
                except (tf.errors.OpError, UnicodeDecodeError) as error:
                    session.close()
                    raise ModelError(f"TensorFlow could not prepare the model's graph: {summary(error)}") from error
            return self._bound[is_light]

    def close(self) -> None:
        with self._opening:
            self._closed = True
        for _, session in self._bound.values():
            session.close()


def _better_as_constants(model: Model) -> list[str]:
    sizes = {name: value.nbytes for name, value in model.weights.items() if value.size < _ALWAYS_FED_ELEMENTS}
    return list(sizes) if sum(sizes.values()) <= _MOST_CONSTANT_BYTES else []


def _placed(nodes: Nodes, device: str) -> tf.Graph:
    graph_def, graph = nodes.graph_def(), LockedGraph()
    if device != "cpu":
        for node in graph_def.node:
            # Resizing is a matrix product, which a GPU would round to TF32's ten bits.
            node.device = "/device:CPU:0" if node.name.startswith(PREPROCESSING) else device_name(device)
    with graph.as_default():
        tf.import_graph_def(graph_def, name="")
    graph.finalize()
    return graph


def _work_per_element(graph: tf.Graph, model: Model) -> float:
    """Multiply-adds for each element of the input, roughly: an open axis counts as one."""

    def sizes(tensor: tf.Tensor) -> list[int]:
        return [size or 1 for size in tensor.shape.as_list()] if tensor.shape.rank else [1]

    products = [op for op in graph.get_operations() if "Conv" in op.type or "MatMul" in op.type or op.type == "Einsum"]
    work = 0
    for op in products:
        weights = sizes(op.inputs[:2][-1])
        work += math.prod(sizes(op.outputs[0])[:-1]) * math.prod(weights if "Conv" in op.type else weights[-2:])
    return max(work / math.prod(sizes(graph.get_tensor_by_name(model.feeds[0]))), _LEAST_WORK_PER_ELEMENT)


def _config(nodes: Nodes, model: Model, device: str) -> tf.compat.v1.ConfigProto:
    config = tf.compat.v1.ConfigProto()
    if device != "cpu":
        return config
    ops = {node.op for node in nodes}
    if not any(op in ("Switch", "_SwitchN", "Merge") or op.startswith(("TensorArray", "Stack")) for op in ops):
        # It skips the general executor's bookkeeping, and still splits large ops over the intra-op pool.
        config.experimental.executor_type = "SINGLE_THREADED_EXECUTOR"
    size = len(model.graph) + sum(value.nbytes for value in model.weights.values())
    if callables.uses_onednn() and size < _SMALL_MODEL_BYTES and not any("Conv" in op for op in ops):
        # oneDNN's fused matmul has a set-up cost per call that is several times a small layer's arithmetic.
        config.graph_options.rewrite_options.remapping = config.graph_options.rewrite_options.OFF
    return config


def _last_real_tensors(nodes: Nodes, fetches: list[str], feeds: list[str]) -> list[str]:
    """Trailing Identity ops only name a result, and each op counts in a small model. No tensor may come twice."""
    found: list[str] = []
    for tensor in fetches:
        while nodes[tensor].op == "Identity" and len(nodes[tensor].input) == 1:
            if tensor_name(nodes[tensor].input[0]) in feeds + found:
                break
            tensor = tensor_name(nodes[tensor].input[0])
        found.append(tensor)
    return found
