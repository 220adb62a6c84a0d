import tensorflow as tf
from tensorflow.contrib import distributions as ds
from tensorflow.contrib.distributions import bijectors

from .probe import case, cases, given, no_gradient, numbers

MOMENTS = "mean mode stddev variance entropy"


def real(name, *shape):
    return given(name, *shape or (2, 3))


def positive(name, *shape):
    return tf.exp(real(name, *shape))


def triangle(name):
    return tf.matrix_band_part(real(name, 2, 3, 3), -1, 0) + 2 * tf.eye(3)


def normal(name="", *shape):
    return ds.Normal(real(name + "loc", *shape), positive(name + "scale", *shape))


def diagonal(name=""):
    return ds.MultivariateNormalDiag(real(name + "loc"), positive(name + "scale"))


@cases(
    normal=(normal, f"{MOMENTS} cdf"),
    logistic=(lambda: ds.Logistic(real("loc"), 2.0), f"{MOMENTS} cdf log_cdf survival_function"),
    cauchy=(lambda: ds.Cauchy(1.0, positive("scale")), "mode entropy cdf log_cdf"),
    half_normal=(lambda: ds.HalfNormal(positive("scale")), f"{MOMENTS} cdf"),
    inverse_gamma=(lambda: ds.InverseGamma(tf.stop_gradient(2 + positive("a")), 2.0), MOMENTS),
    chi2=(lambda: ds.Chi2(3 + positive("df")), MOMENTS),
    poisson=(lambda: ds.Poisson(positive("rate")), "mean mode variance"),
    geometric=(lambda: ds.Geometric(real("logits")), f"{MOMENTS} cdf"),
    deterministic=(lambda: ds.Deterministic(tf.stop_gradient(real("loc")), 0.1), "mean mode variance cdf"),
    one_hot=(lambda: ds.OneHotCategorical(real("logits")), "mode entropy"),
    exp_relaxed=(lambda: ds.ExpRelaxedOneHotCategorical(0.7, real("logits")), ""),
    relaxed=(lambda: ds.RelaxedOneHotCategorical(1.5, probs=tf.nn.softmax(real("logits"))), ""),
    relaxed_bernoulli=(lambda: ds.RelaxedBernoulli(0.7, real("logits")), "cdf"),
    diagonal=(diagonal, f"{MOMENTS} covariance"),
    diagonal_shared=(lambda: ds.MultivariateNormalDiag(real("loc"), scale_identity_multiplier=0.5), "mean entropy"),
    diagonal_softplus=(lambda: ds.MultivariateNormalDiagWithSoftplusScale([1.0, 2, 3], real("scale")), MOMENTS),
    triangular=(lambda: ds.MultivariateNormalTriL(real("loc"), triangle("scale")), f"{MOMENTS} covariance"),
    full=(
        lambda: ds.MultivariateNormalFullCovariance(real("loc"), [[2.0, 1, 0], [1, 3, 1], [0, 1, 2]]),
        "mean entropy",
    ),
    independent=(lambda: ds.Independent(normal(), 1), MOMENTS),
    log_normal=(lambda: ds.TransformedDistribution(normal(), bijectors.Exp()), "cdf"),
    copies=(
        lambda: ds.TransformedDistribution(
            ds.Normal(0.0, 2.0), bijectors.AffineScalar(1.0, 3.0), batch_shape=[2], event_shape=[3]
        ),
        "",
    ),
    chain=(
        lambda: ds.TransformedDistribution(
            diagonal(),
            bijectors.Chain(
                [
                    bijectors.Invert(bijectors.Softplus(2.0)),
                    bijectors.Permute([2, 0, 1]),
                    bijectors.Sigmoid(),
                    bijectors.AffineScalar(0.1, 0.5),
                ]
            ),
        ),
        "",
    ),
)
def distribution(variant):
    make, methods = variant
    subject = make()
    sample = subject.sample(4, seed=1)
    point = tf.stop_gradient(sample)
    if subject.reparameterization_type == ds.NOT_REPARAMETERIZED:
        sample = point
    found = [getattr(subject, name)(*[] if name in f"{MOMENTS} covariance" else [point]) for name in methods.split()]
    return sample, subject.log_prob(point), found, subject.batch_shape_tensor(), subject.event_shape_tensor()


@cases(
    same_family=lambda choice: ds.MixtureSameFamily(choice, normal("", 2, 3)),
    same_family_vectors=lambda choice: ds.MixtureSameFamily(
        choice, ds.MultivariateNormalDiag(real("loc", 2, 3, 2), positive("scale", 2, 3, 2))),
    listed=lambda choice: ds.Mixture(choice, [normal("a", 2), normal("b", 2), ds.Logistic(real("c", 2), 1.0)]),
)
def mixture(make):
    subject = make(ds.Categorical(real("logits")))
    point = numbers("point", 4, 2, *subject.event_shape.as_list())
    return subject.log_prob(point), subject.mean(), subject.stddev(), tf.shape(subject.sample(5))


@case
def divergences():
    lower = ds.MultivariateNormalTriL(real("loc"), triangle("lower"))
    return [ds.kl_divergence(diagonal("a"), diagonal("b")), lower.kl_divergence(diagonal("a")),
            ds.kl_divergence(diagonal("b"), lower), ds.kl_divergence(normal("a"), normal("b")),
            ds.kl_divergence(ds.Independent(normal("a"), 1), ds.Independent(normal("b"), 1)),
            ds.kl_divergence(ds.OneHotCategorical(real("p")), ds.OneHotCategorical(real("q")))]


@case
def percentiles():
    x = tf.constant(numbers("x", 4, 3, 2))
    return no_gradient(
        [
            ds.percentile(x, q, axis, rule, keep)
            for q, axis, rule, keep in [
                (50.0, None, None, False),
                (50.0, 0, "nearest", True),
                (30.0, [0, -1], "lower", False),
                (30.0, 1, "higher", True),
                (100.0, None, "lower", True),
            ]
        ]
    )
