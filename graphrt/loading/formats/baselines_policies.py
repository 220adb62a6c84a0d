"""The networks of stable-baselines' own policies, built on an agent's arrays in the order in which it made them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from graphrt.errors import ModelError

_ACTIVATIONS = ("tanh", "relu", "elu", "selu", "sigmoid", "softplus", "softsign", "leaky_relu", "relu6")
_OPTIONS = {"layers", "net_arch", "act_fun", "layer_norm", "dueling", "n_lstm", "feature_extraction", "reg_weight"}

Outputs = dict[str, tf.Tensor]


class Agent(NamedTuple):
    family: str
    policy: str
    options: dict[str, Any]
    data: Mapping[str, Any]
    arrays: Sequence[np.ndarray]


class Mismatch(Exception):
    """The arrays are another network's."""


def build(agent: Agent) -> tuple[tf.Tensor, Outputs, list[tuple[tf.Tensor, tf.Tensor]]]:
    """The observation, the outputs, and the state."""
    network = _Network(agent)
    heads = {"actor-critic": network.actor_critic, "dqn": network.dqn}.get(agent.family, network.off_policy_actor)
    outputs = {name: tf.identity(tensor, name) for name, tensor in heads().items()}
    return network.observation, outputs, network.state


class _Space(NamedTuple):
    kind: str
    fields: Mapping[str, Any]

    @classmethod
    def of(cls, stored: Any) -> _Space:
        space = cls(stored.name.rpartition(".")[2], stored.state)
        if space.kind not in ("Box", "Discrete", "MultiDiscrete", "MultiBinary"):
            raise ModelError(f"The agent's space is a {stored.name}, which stable-baselines' own policies don't take.")
        return space

    @property
    def choices(self) -> list[int]:
        return [int(count) for count in np.ravel(self.fields["nvec" if self.kind == "MultiDiscrete" else "n"])]

    @property
    def width(self) -> int:
        return self.fields["low"].size if self.kind == "Box" else sum(self.choices)


class _Network:
    def __init__(self, agent: Agent) -> None:
        self._agent, self._options, self._taken = agent, agent.options, 0
        if unknown := sorted(self._options.keys() - _OPTIONS):
            raise ModelError(
                f"The agent's policy_kwargs has {unknown}, which needs its code. Pass a build function as the source, "
                "with weights= the arrays of the agent's get_parameters()."
            )
        self._is_cnn = "Cnn" in agent.policy
        self._has_norm = "Ln" in agent.policy or self._options.get("layer_norm", False)
        self._activation = _activation(
            self._options.get("act_fun", "tanh" if agent.family == "actor-critic" else "relu")
        )
        self._layers = self._options.get("layers") or ([64, 64] if self._options.get("layers") is None else [])
        self._actions = _Space.of(agent.data["action_space"])
        self.observation, self._values = self._observe(_Space.of(agent.data["observation_space"]))
        self.state: list[tuple[tf.Tensor, tf.Tensor]] = []

    def _observe(self, space: _Space) -> tuple[tf.Tensor, tf.Tensor]:
        def placeholder(dtype: Any, *shape: int) -> tf.Tensor:
            return tf.compat.v1.placeholder(dtype, [None, *shape], "observation")

        if space.kind == "Box":
            low, high = space.fields["low"], space.fields["high"]
            given = placeholder(space.fields.get("dtype", np.float32), *low.shape)
            values = tf.cast(given, tf.float32)
            is_scaled = self._is_cnn and np.isfinite([low, high]).all() and (high != low).any()
            return given, (values - low.astype("f")) / (high - low).astype("f") if is_scaled else values
        if space.kind == "Discrete":
            given = placeholder(tf.int32)
            return given, tf.one_hot(given, space.width)
        given = placeholder(tf.int32, space.width if space.kind == "MultiBinary" else len(space.choices))
        if space.kind == "MultiBinary":
            return given, tf.cast(given, tf.float32)
        return given, tf.concat([tf.one_hot(given[:, index], count) for index, count in enumerate(space.choices)], 1)

    def _take(self, *shape: int) -> np.ndarray:
        arrays = self._agent.arrays
        found = arrays[self._taken].shape if self._taken < len(arrays) else "nothing"
        if found != shape:
            raise Mismatch(f"array {self._taken} should have the shape {shape}, found {found}")
        self._taken += 1
        return np.asarray(arrays[self._taken - 1], np.float32)

    def _dense(self, values: tf.Tensor, units: int) -> tf.Tensor:
        return tf.nn.bias_add(tf.matmul(values, self._take(_width(values), units)), self._take(units))

    def _hidden(self, values: tf.Tensor, sizes: Sequence[int], has_norm: bool = False) -> tf.Tensor:
        for units in sizes:
            values = self._dense(values, units)
            if has_norm:
                offset = self._take(units)
                values = _standardised(values, 1e-12) * self._take(units) + offset
            values = self._activation(values)
        return values

    def _extract(self) -> tf.Tensor:
        values = self._values
        for depth, size, stride in [(32, 8, 4), (64, 4, 2), (64, 3, 1)] if self._is_cnn else ():
            values = tf.nn.conv2d(values, self._take(size, size, _width(values), depth), stride, "VALID")
            values = tf.nn.relu(tf.nn.bias_add(values, self._take(1, depth, 1, 1).ravel()))
        values = tf.reshape(values, [-1, values.shape[1:].num_elements()])
        return tf.nn.relu(self._dense(values, 512)) if self._is_cnn else values

    def _lstm(self, values: tf.Tensor) -> tf.Tensor:
        units = self._options.get("n_lstm", 256)
        driven, on_state, bias = (
            values @ self._take(_width(values), 4 * units),
            self._take(units, 4 * units),
            self._take(4 * units),
        )

        def normalised(values: tf.Tensor) -> tf.Tensor:
            if not self._has_norm:
                return values
            return _standardised(values, 1e-5) * self._take(_width(values)) + self._take(_width(values))

        cell, hidden = (tf.compat.v1.placeholder(tf.float32, [None, units], name) for name in ("cell", "hidden"))
        admit, keep, show, content = tf.split(normalised(driven) + normalised(hidden @ on_state) + bias, 4, 1)
        new_cell = tf.sigmoid(keep) * cell + tf.sigmoid(admit) * tf.tanh(content)
        new_hidden = tf.sigmoid(show) * tf.tanh(normalised(new_cell))
        self.state += [(cell, new_cell), (hidden, new_hidden)]
        return new_hidden

    def actor_critic(self) -> Outputs:
        is_recurrent, plan = "Lstm" in self._agent.policy, self._options.get("net_arch")
        if self._is_cnn or (plan is None and is_recurrent):
            plan = [*([] if self._is_cnn else self._layers), *["lstm"] * is_recurrent]
        plan = [{"pi": self._layers, "vf": self._layers}] if plan is None else plan
        shared, towers = self._extract(), next((part for part in plan if isinstance(part, Mapping)), {})
        for part in itertools.takewhile(lambda part: not isinstance(part, Mapping), plan):
            shared = self._lstm(shared) if part == "lstm" else self._hidden(shared, [part])
        layers = [(depth, side, units) for side in ("pi", "vf") for depth, units in enumerate(towers.get(side, ()))]
        ends = {"pi": shared, "vf": shared}
        for _, side, units in layers if is_recurrent else sorted(layers):
            ends[side] = self._hidden(ends[side], [units])
        value, logits, space = (
            self._dense(ends["vf"], 1)[:, 0],
            self._dense(ends["pi"], self._actions.width),
            self._actions,
        )
        if space.kind == "Box":
            self._take(1, space.width)  # The log of the standard deviation.
            action = tf.clip_by_value(logits, *(space.fields[side].ravel().astype("f") for side in ("low", "high")))
        elif space.kind == "MultiBinary":
            action = tf.round(tf.sigmoid(logits))
        else:
            best = [tf.argmax(part, 1) for part in tf.split(logits, space.choices, 1)]
            action = best[0] if space.kind == "Discrete" else tf.stack(best, 1)
        self._dense(ends["vf"], space.width)  # ACER's Q head, which every such policy has.
        return {"features": ends["pi"], "logits": logits, "value": value, "action": action}

    def dqn(self) -> Outputs:
        self._take()  # The exploration rate.
        extracted = self._extract()
        features = extracted if self._is_cnn else self._hidden(extracted, self._layers, self._has_norm)
        scores = self._dense(features, self._actions.width)
        if self._options.get("dueling", True):
            worth = self._dense(self._hidden(extracted, self._layers, self._has_norm), 1)
            scores = worth + (scores - tf.reduce_mean(scores, 1, keepdims=True))
        return {
            "features": features,
            "logits": scores,
            "value": tf.reduce_max(scores, 1),
            "action": tf.argmax(scores, 1),
        }

    def off_policy_actor(self) -> Outputs:
        """SAC, TD3 and DDPG. Only SAC has a value of the state alone."""
        if self._agent.family == "ddpg":
            self._values = self._as_ddpg_normalises(self._values)
        features = self._hidden(self._extract(), self._layers, self._has_norm)
        logits = self._dense(features, self._actions.width)
        low, high = (self._actions.fields[side].ravel().astype("f") for side in ("low", "high"))
        outputs = {"features": features, "logits": logits, "action": low + 0.5 * (tf.tanh(logits) + 1) * (high - low)}
        if self._agent.family == "sac":
            self._dense(features, self._actions.width)  # The log of the standard deviation.
            outputs["value"] = self._dense(self._hidden(self._extract(), self._layers, self._has_norm), 1)[:, 0]
        return outputs

    def _as_ddpg_normalises(self, values: tf.Tensor) -> tf.Tensor:
        if self._agent.data.get("normalize_observations"):
            sums = [array for array in self._agent.arrays if array.dtype == np.float64][:3]
            if len(sums) < 3 or sums[0].shape != tuple(values.shape[1:]):
                raise ModelError(
                    "The agent normalised its observations, and this release of stable-baselines did not save the "
                    "statistics. Its numbers cannot be had from the file."
                )
            mean, square = ((total / sums[2]).astype("f") for total in sums[:2])
            values = (values - mean) / np.sqrt(np.maximum(square - mean**2, np.float32(1e-2)))
        return tf.clip_by_value(values, *map(float, self._agent.data["observation_range"]))


def _width(values: tf.Tensor) -> int:
    return int(values.shape.as_list()[-1])


def _standardised(values: tf.Tensor, epsilon: float) -> tf.Tensor:
    mean, variance = tf.nn.moments(values, [1], keepdims=True)
    return (values - mean) * tf.math.rsqrt(variance + epsilon)


def _activation(given: Any) -> Callable[[tf.Tensor], tf.Tensor]:
    """A name, the user's own function, or the name of one of TensorFlow's that the file refers to."""
    stored = given if isinstance(given, str) else getattr(given, "name", None)
    if stored is None and callable(given):
        return given
    module, _, name = str(stored).rpartition(".")
    if name not in _ACTIVATIONS or module.partition(".")[0] not in ("", "tensorflow", "tensorflow_core"):
        raise ModelError(
            f"The agent's activation is {stored}, whose code loading never runs. Pass custom_objects="
            "{'policy_kwargs': {..., 'act_fun': the function}}."
        )
    return getattr(tf.nn, name)
