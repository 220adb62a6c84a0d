"""Optimizers that do something before or after another optimizer's step."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.training.saving.saveable_object_util import op_list_to_dict

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor


class _Wrapper(tf.train.Optimizer):
    def __init__(self, inner: Any, name: str, use_locking: bool = False) -> None:
        super().__init__(use_locking, name)
        self._optimizer = inner

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        return self._optimizer.compute_gradients(*args, **kwargs)

    def get_slot(self, var: Any, name: str) -> Any:
        return self._optimizer.get_slot(var, name)

    def get_slot_names(self) -> Any:
        return self._optimizer.get_slot_names()

    def variables(self) -> Any:
        return self._optimizer.variables()


class MovingAverageOptimizer(_Wrapper):
    """Keeps a moving average of each trained variable, which swapping_saver() saves in the variable's place."""

    def __init__(self, opt: Any, average_decay: float = 0.9999, num_updates: Any = None,
                 sequential_update: bool = True) -> None:
        super().__init__(opt, "MovingAverageOptimizer")
        self._ema = tf.train.ExponentialMovingAverage(average_decay, num_updates)
        self._sequential_update = sequential_update
        self._partners: dict[Any, Any] = {}

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        pairs = list(grads_and_vars)
        step = self._optimizer.apply_gradients(pairs, global_step, name)
        trained = [var for grad, var in pairs if grad is not None]
        with tf.control_dependencies([step] if self._sequential_update else []):
            averaging = self._ema.apply(trained)
        for var in trained:
            average = self._ema.average(var)
            self._partners.update({var.ref(): average, average.ref(): var})
        return tf.group(step, averaging, name="train_with_avg")

    def swapping_saver(self, var_list: Any = None, name: str = "swapping_saver", **kwargs: Any) -> Any:
        if not self._partners:
            raise RuntimeError("There are no averages yet: call minimize() or apply_gradients() first.")
        named = var_list if isinstance(var_list, dict) else op_list_to_dict(var_list or tf.global_variables(), False)
        saved = {var.ref() for var in tf.nest.flatten(named)}

        def swap(var: Any) -> Any:
            partner = self._partners.get(var.ref(), var)
            if partner.ref() not in saved:
                raise InputError(f"var_list holds {var.op.name}, so it must hold {partner.op.name} too.")
            return partner

        return tf.train.Saver(tf.nest.map_structure(swap, named), name=name, **kwargs)


class VariableClippingOptimizer(_Wrapper):
    """After each step, limits the norm of some variables along the given axes."""

    def __init__(self, opt: Any, vars_to_clip_dims: dict[Any, list[int]], max_norm: Any, use_locking: bool = False,
                 colocate_clip_ops_with_vars: bool = False, name: str = "VariableClipping") -> None:
        super().__init__(opt, name, use_locking)
        self._axes = {var.ref(): list(axes) for var, axes in vars_to_clip_dims.items()}
        self._max_norm, self._colocate = max_norm, colocate_clip_ops_with_vars

    def _clip(self, grad: Any, var: Any) -> Any:
        axes = self._axes[var.ref()]
        with tf.device(var.device if self._colocate else ""):
            if isinstance(grad, tf.IndexedSlices) and 0 not in axes:
                rows = tf.gather(var, grad.indices)
                excess = rows - tf.clip_by_norm(rows, self._max_norm, axes)
                return tf.scatter_sub(var, grad.indices, excess, self._use_locking)  # Twice for a repeat, as in 1.15.
            return tf.assign(var, tf.clip_by_norm(var.read_value(), self._max_norm, axes),
                             use_locking=self._use_locking)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        pairs = list(grads_and_vars)
        with tf.name_scope(name, self._name) as scope:
            step = self._optimizer.apply_gradients(pairs, global_step)
            with tf.control_dependencies([step]):
                clips = [self._clip(grad, var) for grad, var in pairs if grad is not None and var.ref() in self._axes]
            return tf.group(step, *clips, name=scope)


def clip_gradients_by_global_norm(gradients_variables: Any, clip_norm: Any = 20.0) -> tuple[list[Any], Tensor]:
    gradients, variables = zip(*gradients_variables, strict=True)
    clipped, norm = tf.clip_by_global_norm(gradients, clip_norm)
    return list(zip(clipped, variables, strict=True)), norm


class _NormClipping(_Wrapper):
    def __init__(self, inner: Any, clip_norm: Any) -> None:
        super().__init__(inner, f"ClipByNorm{inner.get_name()}")
        self._clip_norm = clip_norm

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        clipped, _ = clip_gradients_by_global_norm(grads_and_vars, self._clip_norm)
        return self._optimizer.apply_gradients(clipped, global_step, name)


def clip_gradients_by_norm(optimizer: Any, clip_norm: Any) -> Any:
    """tf.contrib.estimator's: the optimizer with its gradients clipped by their global norm."""
    return _NormClipping(optimizer, clip_norm)
