"""Lets an optimizer outside TensorFlow, such as SciPy's L-BFGS, work on the variables as one flat vector."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from graphrt.errors import GraphrtError, InputError
from graphrt.legacy.contrib.tensors import Tensor


def _flat(tensors: list[Tensor]) -> Tensor:
    return tf.concat([tf.reshape(tensor, [-1]) for tensor in tensors], 0)


class ExternalOptimizerInterface:
    """Subclasses implement _minimize. `equalities` are held at zero and `inequalities` at or above it."""

    def __init__(self, loss: Tensor, var_list: Any = None, equalities: Any = None, inequalities: Any = None,
                 var_to_bounds: Any = None, **optimizer_kwargs: Any) -> None:
        self._vars = tf.trainable_variables() if var_list is None else list(var_list)
        if not self._vars:
            raise InputError("There are no variables to optimize.")
        self._shapes = [var.shape.as_list() for var in self._vars]
        self._loss, self.optimizer_kwargs = loss, optimizer_kwargs
        self._packed_var, self._packed_loss_grad = _flat(self._vars), self._gradient(loss)
        self._constraints = {kind: [(tensor, self._gradient(tensor)) for tensor in tensors or ()]
                             for kind, tensors in (("equality", equalities), ("inequality", inequalities))}
        self._packed_bounds = None if var_to_bounds is None else self._bounds(var_to_bounds)
        self._new_values = [tf.placeholder(var.dtype.base_dtype, var.shape) for var in self._vars]
        self._store = tf.group(list(map(tf.assign, self._vars, self._new_values)))

    def _gradient(self, tensor: Tensor) -> Tensor:
        return _flat(tf.gradients(tensor, self._vars, unconnected_gradients="zero"))

    def _bounds(self, var_to_bounds: Any) -> list[tuple[float, float]]:
        pairs: list[tuple[float, float]] = []
        for var, shape in zip(self._vars, self._shapes, strict=True):
            low, high = (np.broadcast_to(side, shape).flat for side in var_to_bounds.get(var, (-np.inf, np.inf)))
            pairs.extend(zip(low, high, strict=True))
        return pairs

    def _spread(self, vector: np.ndarray, targets: list[Any]) -> dict[Any, np.ndarray]:
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes])
        return dict(zip(targets, map(np.reshape, np.split(vector, ends[:-1]), self._shapes), strict=True))

    def minimize(self, session: Any = None, feed_dict: Any = None, fetches: Any = None, step_callback: Any = None,
                 loss_callback: Any = None, **run_kwargs: Any) -> None:
        """loss_callback gets the values of `fetches` at every evaluation, step_callback the vector at every step."""
        session = session or tf.get_default_session()

        def evaluator(tensors: Any) -> Callable[[np.ndarray], Any]:
            return lambda vector: session.run(tensors, {**self._spread(vector, self._vars), **(feed_dict or {})})

        def loss_and_gradient(vector: np.ndarray) -> list[Any]:
            loss, gradient, *watched = evaluator([self._loss, self._packed_loss_grad, *(fetches or ())])(vector)
            if loss_callback is not None:
                loss_callback(*watched)
            return [loss, gradient]

        constraints = {f"{kind}{suffix}_funcs": [evaluator(pair[part]) for pair in pairs]
                       for kind, pairs in self._constraints.items() for part, suffix in enumerate(("", "_grad"))}
        best = self._minimize(initial_val=session.run(self._packed_var), loss_grad_func=loss_and_gradient,
                              packed_bounds=self._packed_bounds, step_callback=step_callback or (lambda _: None),
                              optimizer_kwargs=self.optimizer_kwargs, **constraints)
        session.run(self._store, self._spread(best, self._new_values), **run_kwargs)

    def _minimize(self, **problem: Any) -> Any:
        raise NotImplementedError


class ScipyOptimizerInterface(ExternalOptimizerInterface):
    """Further keyword arguments, such as method= and options=, go to scipy.optimize.minimize."""

    def _minimize(self, **problem: Any) -> Any:
        try:
            import scipy.optimize
        except ImportError:
            raise GraphrtError("ScipyOptimizerInterface needs SciPy: pip install scipy") from None

        def in_doubles(function: Any) -> Callable[[np.ndarray], np.ndarray]:
            return lambda vector: np.asarray(function(vector), np.float64)

        def objective(vector: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = problem["loss_grad_func"](vector)
            return np.asarray(loss).item(), gradient.astype(np.float64)

        constraints = [{"type": short, "fun": in_doubles(value), "jac": in_doubles(gradient)}
                       for short, kind in (("eq", "equality"), ("ineq", "inequality"))
                       for value, gradient in zip(problem[f"{kind}_funcs"], problem[f"{kind}_grad_funcs"], strict=True)]
        ours = {"jac": True, "callback": lambda vector: problem["step_callback"](vector), "constraints": constraints,
                "bounds": problem["packed_bounds"]}
        if clashes := sorted(ours.keys() & problem["optimizer_kwargs"].keys()):
            raise InputError(f"The interface sets {clashes} itself. Use var_to_bounds=, equalities=, inequalities= or "
                             "minimize(step_callback=).")
        result = scipy.optimize.minimize(objective, problem["initial_val"].astype(np.float64),
                                         **{"method": "L-BFGS-B", **ours, **problem["optimizer_kwargs"]})
        tf.logging.info("SciPy stopped at a loss of %s: %s", result.fun, result.message)
        return result.x
