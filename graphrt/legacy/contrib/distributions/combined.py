"""Distributions built from other distributions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops.distributions.util import gen_new_seed

from graphrt.errors import InputError
from graphrt.legacy.contrib.distributions.base import NOT_REPARAMETERIZED
from graphrt.legacy.contrib.tensors import Tensor, size_of


def _rank(shape: Any, what: str) -> int:
    if shape.ndims is None:
        raise InputError(f"The rank of {what} must be known while building. Call set_shape() on the parameters.")
    return int(shape.ndims)


class Independent(tf.distributions.Distribution):
    """Treats the last batch axes as part of the event; by default all but the first."""

    def __init__(self, distribution: Any, reinterpreted_batch_ndims: Any = None, validate_args: bool = False,
                 name: str | None = None) -> None:
        arguments = {key: value for key, value in locals().items() if key not in ("self", "__class__")}
        super().__init__(distribution.dtype, distribution.reparameterization_type, validate_args,
                         distribution.allow_nan_stats, arguments, name=name or f"Independent{distribution.name}")
        rank = distribution.batch_shape.ndims
        if reinterpreted_batch_ndims is None:
            reinterpreted_batch_ndims = max(_rank(distribution.batch_shape, "the batch") - 1, 0)
        moved = tf.get_static_value(tf.convert_to_tensor(reinterpreted_batch_ndims))
        if moved is None or moved < 0 or (rank is not None and moved > rank):
            raise InputError(f"reinterpreted_batch_ndims must be a constant from 0 to the batch's rank, {rank}, "
                             f"but is {reinterpreted_batch_ndims}.")
        self.distribution, self.reinterpreted_batch_ndims = distribution, int(moved)
        self._kept: slice = slice(-int(moved) or None)
        self._moved: slice = slice(-int(moved), None) if moved else slice(0)

    def _batch_shape(self) -> Any:
        return self.distribution.batch_shape[self._kept]

    def _batch_shape_tensor(self) -> Tensor:
        return self.distribution.batch_shape_tensor()[self._kept]

    def _event_shape(self) -> Any:
        return self.distribution.batch_shape[self._moved].concatenate(self.distribution.event_shape)

    def _event_shape_tensor(self) -> Tensor:
        inner = self.distribution
        return tf.concat([inner.batch_shape_tensor()[self._moved], inner.event_shape_tensor()], 0)

    def _total(self, values: Tensor) -> Tensor:
        return tf.reduce_sum(values, list(range(-self.reinterpreted_batch_ndims, 0)))

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        return self.distribution.sample([n], seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._total(self.distribution.log_prob(x))

    def _entropy(self) -> Tensor:
        return self._total(self.distribution.entropy())

    def _mean(self) -> Tensor:
        return self.distribution.mean()

    def _mode(self) -> Tensor:
        return self.distribution.mode()

    def _variance(self) -> Tensor:
        return self.distribution.variance()

    def _stddev(self) -> Tensor:
        return self.distribution.stddev()


@tf.distributions.RegisterKL(Independent, Independent)
def _independent_divergence(a: Independent, b: Independent, name: str | None = None) -> Tensor:
    if a.reinterpreted_batch_ndims != b.reinterpreted_batch_ndims or not a.event_shape.is_compatible_with(
        b.event_shape
    ):
        raise InputError(f"The events must have one shape and one layout, but are {a.event_shape} and {b.event_shape}.")
    return a._total(a.distribution.kl_divergence(b.distribution))


class _Mixture(tf.distributions.Distribution):
    """Subclasses give every component's answer along one axis, which lies between batch and event."""

    def __init__(self, arguments: dict[str, Any], choice: Any, component: Any, count: Any) -> None:
        arguments = {key: value for key, value in arguments.items() if key not in ("self", "__class__")}
        super().__init__(component.dtype, NOT_REPARAMETERIZED, arguments["validate_args"], arguments["allow_nan_stats"],
                         arguments, name=arguments["name"])
        if not choice.logits.shape[-1:].is_compatible_with([count]):
            raise InputError(f"There are {count} components, but the weights have shape {choice.logits.shape}.")
        self._choice, self._component = choice, component
        self._axis = -1 - _rank(component.event_shape, "the components' events")

    def _statistics(self, method: str) -> Tensor:
        raise NotImplementedError

    def _at(self, method: str, x: Tensor) -> Tensor:
        raise NotImplementedError

    def _event_shape(self) -> Any:
        return self._component.event_shape

    def _event_shape_tensor(self) -> Tensor:
        return self._component.event_shape_tensor()

    def _weighted(self, values: Tensor, weights: Tensor = None) -> Tensor:
        weights = self._choice.probs if weights is None else weights
        return tf.reduce_sum(values * weights[(..., *[None] * (-1 - self._axis))], self._axis)

    def _pick(self, samples: Tensor, n: Tensor, seed: int | None) -> Tensor:
        """One choice for every sample and batch entry, also where all entries share their weights."""
        logits = self._choice.logits
        count = size_of(logits, -1)
        each = tf.distributions.Categorical(tf.broadcast_to(logits, tf.concat([self.batch_shape_tensor(), [count]], 0)))
        return self._weighted(samples, tf.one_hot(each.sample([n], seed), count, dtype=samples.dtype))

    def _log_prob(self, x: Tensor) -> Tensor:
        return tf.reduce_logsumexp(self._at("log_prob", x) + tf.nn.log_softmax(self._choice.logits), -1)

    def _log_cdf(self, x: Tensor) -> Tensor:
        return tf.reduce_logsumexp(self._at("log_cdf", x) + tf.nn.log_softmax(self._choice.logits), -1)

    def _mean(self) -> Tensor:
        return self._weighted(self._statistics("mean"))

    def _variance(self) -> Tensor:
        offsets = self._statistics("mean") - tf.expand_dims(self._mean(), self._axis)
        return self._weighted(self._statistics("variance") + offsets**2)


class MixtureSameFamily(_Mixture):
    """The components are the last batch axis of one distribution."""

    def __init__(self, mixture_distribution: Any, components_distribution: Any, validate_args: bool = False,
                 allow_nan_stats: bool = True, name: str = "MixtureSameFamily") -> None:
        arguments = dict(locals())
        self.mixture_distribution, self.components_distribution = mixture_distribution, components_distribution
        count = tf.dimension_value(components_distribution.batch_shape.with_rank_at_least(1)[-1])
        super().__init__(arguments, mixture_distribution, components_distribution, count)

    def _batch_shape(self) -> Any:
        return self._component.batch_shape[:-1]

    def _batch_shape_tensor(self) -> Tensor:
        return self._component.batch_shape_tensor()[:-1]

    def _statistics(self, method: str) -> Tensor:
        return getattr(self._component, method)()

    def _at(self, method: str, x: Tensor) -> Tensor:
        return getattr(self._component, method)(tf.expand_dims(x, self._axis))

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        # 1.15 gave both draws the same seed, which ties the choice to the values.
        return self._pick(self._component.sample([n], seed), n, gen_new_seed(seed, "choice"))


class Mixture(_Mixture):
    """The components are a list of distributions."""

    def __init__(self, cat: Any, components: Any, validate_args: bool = False, allow_nan_stats: bool = True,
                 use_static_graph: bool = False, name: str = "Mixture") -> None:
        arguments = dict(locals())  # The graph is always what use_static_graph=True asks for.
        self.cat, self.components, self.num_components = cat, list(components), len(components)
        if not components or not all(each.batch_shape.is_compatible_with(cat.batch_shape) for each in components):
            raise InputError(f"Expected components with the batch shape of `cat`, {cat.batch_shape}, but found "
                             f"{[str(each.batch_shape) for each in components]}.")
        super().__init__(arguments, cat, components[0], len(components))

    def _batch_shape(self) -> Any:
        return self.cat.batch_shape.merge_with(self._component.batch_shape)

    def _batch_shape_tensor(self) -> Tensor:
        return self.cat.batch_shape_tensor()

    def _each(self, ask: Callable[[Any], Tensor], axis: int) -> Tensor:
        return tf.stack([ask(component) for component in self.components], axis)

    def _statistics(self, method: str) -> Tensor:
        return self._each(lambda component: getattr(component, method)(), self._axis)

    def _at(self, method: str, x: Tensor) -> Tensor:
        return self._each(lambda component: getattr(component, method)(x), -1)

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        seeds = (gen_new_seed(seed, str(number)) for number in range(self.num_components))
        return self._pick(self._each(lambda component: component.sample([n], next(seeds)), self._axis), n, seed)

    def entropy_lower_bound(self, name: str = "entropy_lower_bound") -> Tensor:
        return tf.reduce_sum(self.cat.probs * self._each(lambda component: component.entropy(), -1), -1, name=name)
