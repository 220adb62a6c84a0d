"""Random loops that build ops, for comparing every value with the unhealed run."""

import numpy as np
import tensorflow.compat.v1 as tf
from hypothesis import given, settings
from hypothesis import strategies as st

# `c` is a number that changes from step to step, `n` a small whole one, and `a` an array.
EXPRESSIONS = [
    "x + c", "x * c", "c - x", "x / c", "c / (x * x + 1)", "x * 0.3", "x + 0.7", "x / 3", "x * n", "x + n", "x * a",
    "x + a",
    "x - other", "x + other", "x * other", "x * c + other * c", "x * c + x * 0.3", "tf.add_n([x, other, x * c])",
    "tf.tanh(x)", "tf.maximum(x, c * x)", "tf.pow(tf.abs(x), float(n))", "tf.nn.softmax(x)",
    "tf.log(n + tf.abs(x) + 1)",
    "tf.reverse(x, [n % 2])", "x + tf.reduce_max(other, n % 2, keepdims=True)", "x + other[n % 2]",
    "tf.reshape(tf.transpose(x, [n % 2, 1 - n % 2]), [2, 3])", "x / tf.cast(tf.size(other[:n + 1]), tf.float32)",
    "tf.nn.relu(tf.nn.bias_add(tf.matmul(x, np.tile(a, (2, 1))[:3]), a[0]))", "tf.where(x > c, x, other)",
    "tf.constant(a)", "tf.constant(a) / 255", "tf.identity(x)", "x * tf.cast(n, tf.float32)", "x - tf.reduce_mean(x)",
    "tf.cond(tf.constant(n) > 1, lambda: x, lambda: -other)", "tf.cond(x[0, 0] > 0, lambda: x * c, lambda: other + c)",
    "tf.gradients(tf.reduce_mean(tf.square(x * c)), x)[0]",
    "x + tf.random_normal([2, 3], stddev=c)", "x * tf.random_uniform([], 0.1, c + 1)",
    "tf.truncated_normal([2, 3], seed=n)",
    "tf.nn.dropout(x, rate=0.25)", "tf.random_shuffle(x)", "x + tf.cast(tf.multinomial(other, 1), tf.float32)",
    "tf.cond(x[0, 0] > 0, lambda: x + tf.random_uniform([2, 3]), lambda: x)",
]
bodies = st.lists(
    st.tuples(
        st.sampled_from(EXPRESSIONS),
        st.integers(0, 3),
        st.integers(0, 9),
        st.sampled_from(["", "", "", "run", "assign", "carry", "now and then", "again later"]),
    ),
    min_size=1,
    max_size=5,
)


def run_loop(body, use_resource, steps=10):
    tf.set_random_seed(1)
    generator = np.random.default_rng(0)
    fed, store = tf.placeholder(tf.float32, [2, 3]), tf.Variable(tf.random_normal([2, 3]), use_resource=use_resource)
    carried, seen, later = tf.fill([2, 3], 0.4), [], []
    with tf.Session() as session:
        session.run(store.initializer)
        for step in range(steps):
            a, given = generator.normal(size=(2, 2, 3)).astype(np.float32)
            values, feeds = [carried, fed, tf.sin(store)], {fed: given}
            for expression, first, second, then in body:
                names = {"x": values[~first % len(values)], "other": values[second % len(values)]}
                values.append(eval(expression, {"tf": tf, "np": np, "a": a, "c": 0.37 + step, "n": step % 3, **names}))
                if then == "run" or (then == "now and then" and step % 4 == 3):
                    seen.append(session.run(values[-1], feeds))
                elif then == "assign":
                    session.run(tf.assign(store, tf.tanh(values[-1])), feeds)
                elif then == "carry" and step % 3 == 0:
                    carried = values[-1]
                elif then == "again later":
                    later.append(values[-1])
            seen.append(session.run(values[-1], feeds))
        return [*seen, session.run(later, feeds), session.run(store)]

@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(bodies, st.booleans())
def test_every_value_is_the_unhealed_one_bit_for_bit(mode, assert_same, body, use_resource):
    results = {}
    for name in ("stock", "heal"):
        with mode(name):
            results[name] = run_loop(body, use_resource)
    assert_same(results["heal"], results["stock"])
