"""Optimizers with an update rule of their own."""

from __future__ import annotations

import math
from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor


class _Rule(tf.train.Optimizer):
    """Reduces the four methods that an Optimizer needs (dense or sparse, two kinds of variable) to two."""

    def _update(self, var: Any, grad: Tensor) -> Any:
        raise NotImplementedError

    def _update_rows(self, var: Any, grad: Tensor, rows: Tensor) -> Any:
        raise NotImplementedError

    def _apply_dense(self, grad: Tensor, var: Any) -> Any:
        return tf.group(self._update(var, grad))

    _resource_apply_dense = _apply_dense

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._resource_apply_sparse(grad.values, var, grad.indices)

    def _resource_apply_sparse(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        return tf.group(self._update_rows(var, grad, indices))

    def _numbers(self, var: Any, **values: Any) -> dict[str, Tensor]:
        """Hyperparameters, which may be callables, in the variable's dtype."""
        dtype = var.dtype.base_dtype
        return {name: tf.cast(tf.convert_to_tensor(self._call_if_callable(value), preferred_dtype=dtype), dtype)
                for name, value in values.items()}

    def _kernel(self, op: str, var: Any, slots: dict[str, str], **inputs: Any) -> Any:
        """Runs one of TensorFlow's update kernels. `slots` maps its arguments to slot names."""
        state = {"var": var, **{argument: self.get_slot(var, slot) for argument, slot in slots.items()}}
        if hasattr(var, "handle"):
            op, state = f"Resource{op}", {argument: variable.handle for argument, variable in state.items()}
        return getattr(tf.raw_ops, op)(**state, **inputs, use_locking=self._use_locking)

    def _decay_all_add_to_rows(self, slot: Any, decay: Tensor, new: Tensor, rows: Tensor) -> Tensor:
        """A moving average in which absent rows count as zero. Returns the given rows' new values."""
        with tf.control_dependencies([tf.assign(slot, decay * slot, use_locking=self._use_locking)]):
            added = tf.scatter_add(slot, rows, (1 - decay) * new, self._use_locking)
        return tf.gather(tf.convert_to_tensor(added), rows)  # Gathering from a resource would not wait for the update.


class _AdamRule(_Rule, tf.train.AdamOptimizer):
    _SLOTS = {"m": "m", "v": "v"}

    def _settings(self, var: Any) -> dict[str, Tensor]:
        powers = dict(zip(("beta1_power", "beta2_power"), self._get_beta_accumulators(), strict=False))
        return self._numbers(var, lr=self._lr_t, beta1=self._beta1_t, beta2=self._beta2_t, epsilon=self._epsilon_t,
                             **powers)

    def _descend(self, var: Any, rows: Tensor, mean: Tensor, square: Tensor, settings: dict[str, Tensor]) -> Any:
        rate = settings["lr"] * tf.sqrt(1 - settings["beta2_power"]) / (1 - settings["beta1_power"])
        return tf.scatter_sub(var, rows, rate * mean / (tf.sqrt(square) + settings["epsilon"]), self._use_locking)

    def _revise_rows(self, var: Any, slot: str, rows: Tensor, revise: Any) -> Tensor:
        variable = self.get_slot(var, slot)
        values = revise(tf.gather(variable, rows))
        with tf.control_dependencies([tf.scatter_update(variable, rows, values, self._use_locking)]):
            return tf.identity(values)


class NadamOptimizer(_AdamRule):
    """Adam with Nesterov momentum."""

    def _update(self, var: Any, grad: Tensor) -> Any:
        return self._kernel("ApplyAdam", var, self._SLOTS, grad=grad, use_nesterov=True, **self._settings(var))

    def _update_rows(self, var: Any, grad: Tensor, rows: Tensor) -> Any:
        settings = self._settings(var)
        beta1 = settings["beta1"]
        mean = self._decay_all_add_to_rows(self.get_slot(var, "m"), beta1, grad, rows)
        square = self._decay_all_add_to_rows(self.get_slot(var, "v"), settings["beta2"], grad**2, rows)
        return self._descend(var, rows, beta1 * mean + (1 - beta1) * grad, square, settings)


class LazyAdamOptimizer(_AdamRule):
    """Adam that leaves the moments of absent rows alone."""

    def _update(self, var: Any, grad: Tensor) -> Any:
        return self._kernel("ApplyAdam", var, self._SLOTS, grad=grad, **self._settings(var))

    def _update_rows(self, var: Any, grad: Tensor, rows: Tensor) -> Any:
        settings = self._settings(var)
        beta1, beta2 = settings["beta1"], settings["beta2"]
        mean = self._revise_rows(var, "m", rows, lambda old: beta1 * old + (1 - beta1) * grad)
        square = self._revise_rows(var, "v", rows, lambda old: beta2 * old + (1 - beta2) * grad**2)
        return self._descend(var, rows, mean, square, settings)


class AdaMaxOptimizer(_AdamRule):
    """Adam under the infinity norm (arXiv:1412.6980, section 7.1). Its checkpoints have no beta2_power."""

    def __init__(self, learning_rate: Any = 0.001, beta1: Any = 0.9, beta2: Any = 0.999, epsilon: Any = 1e-8,
                 use_locking: bool = False, name: str = "AdaMax") -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, use_locking, name)

    def _create_non_slot_variable(self, initial_value: Any, name: str, colocate_with: Any) -> None:
        if name != "beta2_power":
            super()._create_non_slot_variable(initial_value, name, colocate_with)

    def _get_beta_accumulators(self) -> list[Any]:
        return [power for power in super()._get_beta_accumulators() if power is not None]

    def _update(self, var: Any, grad: Tensor) -> Any:
        return self._kernel("ApplyAdaMax", var, self._SLOTS, grad=grad, **self._settings(var))

    def _update_rows(self, var: Any, grad: Tensor, rows: Tensor) -> Any:
        settings = self._settings(var)
        mean = self._revise_rows(var, "m", rows, lambda old: grad + settings["beta1"] * (old - grad))
        peak = self._revise_rows(var, "v", rows, lambda old: tf.maximum(settings["beta2"] * old, tf.abs(grad)))
        rate = settings["lr"] / (1 - settings["beta1_power"])
        return tf.scatter_sub(var, rows, rate * mean / (peak + settings["epsilon"]), self._use_locking)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        (power,) = self._get_beta_accumulators()
        with tf.control_dependencies(update_ops):
            return tf.group(tf.assign(power, power * self._beta1_t, use_locking=self._use_locking), name=name_scope)


class _SignRule(_Rule):
    """Takes longer steps where the gradient agrees in sign with its moving average (arXiv:1709.07417)."""

    _OP: str

    def __init__(self, learning_rate: Any, beta: Any, sign_decay_fn: Any, use_locking: bool, name: str,
                 **strength: Any) -> None:
        super().__init__(use_locking, name)
        self._hyper, self._sign_decay_fn = {"lr": learning_rate, "beta": beta, **strength}, sign_decay_fn

    def _boost(self, agreement: Tensor, settings: dict[str, Tensor]) -> Tensor:
        raise NotImplementedError

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        self._hyper["sign_decay"] = self._sign_decay_fn(global_step) if self._sign_decay_fn else 1.0
        return super().apply_gradients(grads_and_vars, global_step, name)

    def _create_slots(self, var_list: list[Any]) -> None:
        for var in var_list:
            self._zeros_slot(var, "m", self._name)

    def _update(self, var: Any, grad: Tensor) -> Any:
        return self._kernel(self._OP, var, {"m": "m"}, grad=grad, **self._numbers(var, **self._hyper))

    def _update_rows(self, var: Any, grad: Tensor, rows: Tensor) -> Any:
        settings = self._numbers(var, **self._hyper)
        mean = self._decay_all_add_to_rows(self.get_slot(var, "m"), settings["beta"], grad, rows)
        boost = self._boost(settings["sign_decay"] * tf.sign(mean) * tf.sign(grad), settings)
        return tf.scatter_sub(var, rows, settings["lr"] * boost * grad, self._use_locking)


class AddSignOptimizer(_SignRule):
    _OP = "ApplyAddSign"

    def __init__(self, learning_rate: Any = 0.1, alpha: Any = 1.0, beta: Any = 0.9, sign_decay_fn: Any = None,
                 use_locking: bool = False, name: str = "AddSignOptimizer") -> None:
        super().__init__(learning_rate, beta, sign_decay_fn, use_locking, name, alpha=alpha)

    def _boost(self, agreement: Tensor, settings: dict[str, Tensor]) -> Tensor:
        return settings["alpha"] + agreement


class PowerSignOptimizer(_SignRule):
    _OP = "ApplyPowerSign"

    def __init__(self, learning_rate: Any = 0.1, base: float = math.e, beta: Any = 0.9, sign_decay_fn: Any = None,
                 use_locking: bool = False, name: str = "PowerSignOptimizer") -> None:
        super().__init__(learning_rate, beta, sign_decay_fn, use_locking, name, logbase=math.log(base))

    def _boost(self, agreement: Tensor, settings: dict[str, Tensor]) -> Tensor:
        return tf.exp(settings["logbase"] * agreement)


class LARSOptimizer(_Rule, tf.train.MomentumOptimizer):
    """Momentum with each layer's rate scaled by its weights' norm over its gradient's (arXiv:1708.03888)."""

    def __init__(self, learning_rate: Any, momentum: float = 0.9, weight_decay: float = 0.0001, eeta: float = 0.001,
                 epsilon: float = 0.0, name: str = "LARSOptimizer", skip_list: Any = None,
                 use_nesterov: bool = False) -> None:
        if min(momentum, weight_decay) < 0:
            raise InputError(f"momentum and weight_decay cannot be negative, but are {momentum} and {weight_decay}.")
        super().__init__(learning_rate, momentum, name=name, use_nesterov=use_nesterov)
        self._weight_decay, self._eeta, self._epsilon, self._skip_list = weight_decay, eeta, epsilon, skip_list or ()

    def _update(self, var: Any, grad: Tensor) -> Any:
        if not any(part in var.name for part in self._skip_list):
            size, slope = tf.norm(var), tf.norm(grad)
            trust = self._eeta * size / (slope + self._weight_decay * size + self._epsilon)
            grad = tf.where_v2(tf.minimum(size, slope) > 0, trust, 1) * (grad + self._weight_decay * var)
        settings = self._numbers(var, lr=1.0, momentum=self._momentum, rate=self._learning_rate)
        return self._kernel("ApplyMomentum", var, {"accum": "momentum"}, grad=settings.pop("rate") * grad,
                            use_nesterov=self._use_nesterov, **settings)

    def _update_rows(self, var: Any, grad: Tensor, rows: Tensor) -> Any:
        """Plain momentum, as in 1.15."""
        return self._kernel("SparseApplyMomentum", var, {"accum": "momentum"}, grad=grad, indices=rows,
                            use_nesterov=self._use_nesterov,
                            **self._numbers(var, lr=self._learning_rate, momentum=self._momentum))
