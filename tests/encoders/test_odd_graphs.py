"""Encoders drawn from odd pieces either give what sess.run gives for each observation alone, or are refused."""

import os

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from hypothesis import Phase, event, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from graphrt import GraphrtError, load_encoder

pytestmark = pytest.mark.filterwarnings("ignore")
EXAMPLES = int(os.environ.get("GRAPHRT_EXAMPLES", 50))
WEIGHTS = np.random.default_rng(0).normal(size=(6, 6)).astype(np.float32) / 2


def image(x):
    return tf.reshape(x, [-1, 2, 3, 1])


def flat(x):
    return tf.reshape(x, [-1, 6])


def rows(x):
    return tf.shape(x)[0]


# Each maps (batch, 6) to (batch, 6).
INDEPENDENT = {
    "dense": lambda x: tf.tanh(tf.matmul(x, WEIGHTS) + WEIGHTS[0]),
    "columns": lambda x: tf.transpose(tf.matmul(WEIGHTS, x, transpose_b=True)),
    "einsum": lambda x: tf.einsum("bi,ij->bj", x, tf.constant(WEIGHTS)),
    "conv": lambda x: flat(tf.nn.conv2d(image(x), WEIGHTS[:2, :2, None, None], 1, "SAME")),
    "atrous": lambda x: flat(tf.nn.atrous_conv2d(image(x), WEIGHTS[:2, :2, None, None], 2, "SAME")),
    "transposed": lambda x: flat(tf.nn.conv2d_transpose(image(x), WEIGHTS[:2, :2, None, None], [rows(x), 2, 3, 1], 1)),
    "folded": lambda x: flat(tf.nn.softmax(tf.reshape(x, [-1, 3]))),
    "time first": lambda x: flat(
        tf.transpose(
            tf.reshape(
                tf.nn.softmax(tf.reshape(tf.transpose(tf.reshape(x, [-1, 2, 3]), [1, 0, 2]), [-1, 3])), [2, -1, 3]
            ),
            [1, 0, 2],
        )
    ),
    "layer norm": lambda x: x - tf.reduce_mean(x, 1, keepdims=True),
    "slices": lambda x: tf.concat([x[..., 2:], tf.stack(tf.unstack(x, axis=1)[:2], -1)], 1),
    "tiled": lambda x: x + tf.tile(WEIGHTS[:1], [rows(x), 1]),
    "width": lambda x: x / tf.cast(tf.shape(x)[1], tf.float32),
    "gathered": lambda x: tf.gather(WEIGHTS, tf.argmax(x, 1)) + tf.one_hot(tf.argmin(x, 1), 6),
    "loop": lambda x: tf.while_loop(lambda i, h: i < 9, lambda i, h: (i + 1, tf.tanh(h + x)), [0, x])[1],
    "kept flag": lambda x: tf.where(tf.placeholder_with_default(True, [], "pretrained"), x * 2, x),
}
COUPLED = {
    "norm": lambda x: tf.clip_by_norm(x, 50.0),
    "maximum": lambda x: tf.where(tf.reduce_max(x) > 40, x / 255, x),
    "count": lambda x: x * tf.cast(rows(x), tf.float32),
    "place": lambda x: x + tf.cast(tf.range(rows(x)), tf.float32)[:, None],
    "first": lambda x: x + x[:1],
    "reversed": lambda x: x + x[::-1],
    "rolled": lambda x: x + tf.roll(x, 1, 0),
    "sum so far": lambda x: tf.cumsum(x),
    "gram": lambda x: tf.matmul(tf.tanh(tf.matmul(x, x, transpose_b=True)), x),
    "scrambled": lambda x: flat(tf.transpose(x)),
    "reshaped": lambda x: tf.transpose(tf.reshape(x, [6, -1])),
    "head": lambda x: tf.concat([x[:8], 2 * x[8:]], 0),
    "filled": lambda x: x + tf.reduce_sum(tf.ones([rows(x)])),
    "loop of rows": lambda x: tf.while_loop(lambda i, h: i < 3 * rows(x), lambda i, h: (i + 1, h * 0.9), [0, x])[1],
    "statistics": lambda x: x - tf.reduce_mean(x, 0),
    "softmax": lambda x: tf.nn.softmax(x, 0),
}
PIECES = INDEPENDENT | COUPLED


@settings(max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(
    names=st.lists(st.sampled_from(sorted(INDEPENDENT)) | st.sampled_from(sorted(PIECES)), min_size=1, max_size=3),
    batch=st.sampled_from([None, None, 1, 3, 6]),
    columns=st.booleans(),
    switch=st.sampled_from([None, True, False]),
    state=st.sampled_from([None, None, "told", "untold"]),
    noise=st.sampled_from([None, None, "each", "shared"]),
)
def test_equal_or_refused(names, batch, columns, switch, state, noise):
    columns = columns and batch is None
    observations = np.random.default_rng(1).normal(size=(2, 11, 6)).astype(np.float32)
    observations[:, 3] *= 100
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [6, None] if columns else [batch, 6])
        z, feeds, options = tf.transpose(x) if columns else x, {}, {}
        for name in names:
            z = PIECES[name](z)
        if switch is not None:
            flag = tf.placeholder_with_default(not switch, [])
            dropped, plain = (lambda z=z: tf.nn.dropout(z, rate=0.5)), (lambda z=z: z)
            z, feeds = tf.cond(flag, *((plain, dropped) if switch else (dropped, plain))), {flag: switch}
        if state:
            before = tf.placeholder_with_default(tf.zeros([batch or rows(z), 6]), [batch, 6])
            z = after = 0.5 * before + z
            options = {"state": [(before, after)]} if state == "told" else {}
        draw = tf.random_normal(tf.shape(z) if noise == "each" else [1, 6]) if noise else tf.zeros([1, 6])
        output = tf.concat([z, 0 * z + draw], 1)
        try:
            encoder = load_encoder(session, input=x, output=output, **options)
        except GraphrtError:
            event("refused")
            assert state == "untold" or not INDEPENDENT.keys() >= set(names)
            return
        assert state != "untold" and not {"statistics", "softmax"} & set(names[:1]) or encoder.input_spec.shape != (6,)
        if encoder.input_spec.shape != (6,):  # A fixed batch whose rows affect each other is one observation.
            event("whole")
            assert batch and not INDEPENDENT.keys() >= set(names)
            assert_allclose(
                encoder(observations[0, :batch])[:, :6],
                session.run(z, {x: observations[0, :batch], **feeds}),
                1e-4,
                1e-4,
            )
            return
        shares_runs = encoder._runner.model.rows != 1
        event(f"shares runs: {shares_runs}")
        assert shares_runs or batch == 1 or noise == "shared" or not INDEPENDENT.keys() >= set(names)
        found = np.array([encoder.batch(step) for step in observations])
        for row in range(11):
            carried = {}
            for time in range(2):
                alone = np.tile(observations[time, row], (batch or 1, 1))
                expected = session.run(z, {x: alone.T if columns else alone, **feeds, **carried})
                carried = {before: expected} if state else {}
                assert_allclose(found[time, row, :6], expected[0], 1e-3, 1e-3)
        assert len(np.unique(found[..., 6])) == (22 if noise else 1)
