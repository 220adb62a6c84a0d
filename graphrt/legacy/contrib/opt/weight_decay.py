"""Weight decay that is applied to the variables directly and not through the gradient (arXiv:1711.05101)."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.legacy.contrib.tensors import Tensor


class DecoupledWeightDecayExtension(tf.train.Optimizer):
    """List it before an optimizer among a class's bases. The decay is not multiplied by the learning rate."""

    def __init__(self, weight_decay: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._weight_decay = weight_decay
        self._decayed: set[Any] = set()

    def minimize(self, *args: Any, decay_var_list: Any = None, **kwargs: Any) -> Any:
        # 1.15 took decay_var_list here but then decayed every variable; trained models depend on that.
        if decay_var_list:
            tf.logging.warning("minimize() decays every variable, as it did in TensorFlow 1.15. "
                               "Only apply_gradients() heeds decay_var_list.")
        return super().minimize(*args, **kwargs)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None,
                        decay_var_list: Any = None) -> Any:
        self._decayed = {var.ref() for var in decay_var_list or ()}
        return super().apply_gradients(grads_and_vars, global_step, name)

    def _after_decay(self, var: Any, rows: Tensor = None) -> Any:
        if self._decayed and var.ref() not in self._decayed:
            return tf.control_dependencies([])
        rate = self._call_if_callable(self._weight_decay)
        if rows is None:
            return tf.control_dependencies([tf.assign_sub(var, rate * var, self._use_locking)])
        return tf.control_dependencies([tf.scatter_sub(var, rows, rate * tf.gather(var, rows), self._use_locking)])

    def _apply_dense(self, grad: Tensor, var: Any) -> Any:
        with self._after_decay(var):
            return super()._apply_dense(grad, var)

    def _resource_apply_dense(self, grad: Tensor, var: Any) -> Any:
        with self._after_decay(var):
            return super()._resource_apply_dense(grad, var)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        with self._after_decay(var, grad.indices):
            return super()._apply_sparse(grad, var)

    def _resource_apply_sparse(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        with self._after_decay(var, indices):
            return super()._resource_apply_sparse(grad, var, indices)


def extend_with_decoupled_weight_decay(base_optimizer: type) -> type:
    """A subclass that takes weight_decay before the optimizer's own arguments."""
    return type(f"{base_optimizer.__name__}WithWeightDecay", (DecoupledWeightDecayExtension, base_optimizer), {})


class AdamWOptimizer(DecoupledWeightDecayExtension, tf.train.AdamOptimizer):
    def __init__(self, weight_decay: Any, learning_rate: Any = 0.001, beta1: Any = 0.9, beta2: Any = 0.999,
                 epsilon: Any = 1e-8, use_locking: bool = False, name: str = "AdamW") -> None:
        super().__init__(weight_decay, learning_rate, beta1, beta2, epsilon, use_locking, name)


class MomentumWOptimizer(DecoupledWeightDecayExtension, tf.train.MomentumOptimizer):
    def __init__(self, weight_decay: Any, learning_rate: Any, momentum: Any, use_locking: bool = False,
                 name: str = "MomentumW", use_nesterov: bool = False) -> None:
        super().__init__(weight_decay, learning_rate, momentum, use_locking, name, use_nesterov)
