"""Whole programs under `graphrt run`. They are forked from one process, which imports TensorFlow for all."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

ROOT = Path(__file__).parents[3]

FORKING_SERVER = """
import json, multiprocessing, os, runpy, sys
import keras

def run(script, *arguments):
    os.dup2(os.open("output.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
    os.dup2(1, 2)
    sys.argv, sys.path[0] = [script, *arguments], os.path.dirname(script)
    runpy.run_path(script, run_name="__main__")

for line in sys.stdin:
    child = multiprocessing.get_context("fork").Process(target=run, args=json.loads(line))
    child.start()
    child.join(600)
    child.kill()
    print(child.exitcode, flush=True)
"""

EAGER = """
import numpy as np
import tensorflow as tf
tf.enable_eager_execution()
assert isinstance(tf.constant(1), tf.Tensor)
model = tf.keras.Sequential([tf.keras.layers.LSTM(2, input_shape=(2, 1)), tf.keras.layers.Dense(1)])
weight = tf.get_variable("weight", initializer=3.0)
with tf.GradientTape() as tape:
    loss = tf.reduce_max(tf.maximum(weight, weight ** 2)) + tf.nn.dropout(tf.zeros([]), 0.5)
tf.train.GradientDescentOptimizer(0.25).apply_gradients([(tape.gradient(loss, weight), weight)])
model.compile(tf.keras.optimizers.Adam(lr=0.1), "mse", ["accuracy"])
history = model.fit(np.ones((4, 2, 1)), np.ones(4), epochs=2, verbose=0).history
print(weight.numpy(), [x.numpy().item() for x in tf.data.Dataset.range(2)], sorted(history), model.weights[0].name)
"""

COMPAT_V1 = """
import tensorflow.compat.v1 as tf
tf.disable_v2_behavior()
tf.flags.DEFINE_float("scale", 1, "")
x = tf.placeholder(tf.float32, [None, 2])
y = tf.layers.dense(x, 1, kernel_initializer=tf.ones_initializer()) * tf.flags.FLAGS.scale
def main(argv):
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        print(sess.run(y, {x: [[1, 2]]}).item(), argv[1:])
tf.app.run()
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    command = [sys.executable, "-m", "graphrt", "run", "-c", FORKING_SERVER]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        def run(script, *arguments):
            print(json.dumps([str(ROOT / script), *arguments]), file=server.stdin, flush=True)
            status = server.stdout.readline().strip()
            output = (folder / "output.txt").read_text()
            assert status == "0", output
            return output

        yield run


@pytest.mark.slow
@pytest.mark.parametrize(("script", "shown", "at_least"), [
    ("dqn_cartpole.py", "value of the start", 10),
    ("policy_gradient.py", "best mean return", 40),
    ("slim_vae.py", "restoring: True\nloss fell by", 80),
    ("char_rnn.py", "build the graph once, then run it many times. \nloss fell by", 2),
    ("estimator_classifier.py", r"corner: \[1 0\]\naccuracy", 0.9),
    ("keras_convnet.py", "dense_1\naccuracy", 0.75),
])
def test_example_learns(run, script, shown, at_least):
    output = run(f"legacy_examples/{script}")
    found = re.search(rf"{shown}: ([\d.]+)", output)
    assert found and float(found[1]) >= at_least, output
    assert "deprecated" not in output


# What real TensorFlow 1.15 with gym 0.15.7 prints.
@pytest.mark.parametrize(("command", "printed"), [
    ("dqn_cartpole.py --steps 300", "value of the start: 6.03\nbest return: 27\n"),
    ("policy_gradient.py --updates 3", "update 2: mean return 28.4\n"),
    ("slim_vae.py --steps 3", "loss fell by: 3.3\n"),
    ("char_rnn.py --steps 3", "loss fell by: 0.19\n"),
])
def test_example_starts_as_on_tf115(run, command, printed):
    assert printed in run(*f"legacy_examples/{command}".split())


# The checksums are those of real TensorFlow 1.15 with gym 0.15.7.
@pytest.mark.parametrize(("script", "steps", "checksum"), [
    ("assign_in_loop.py", "20", pytest.approx(83.560338, rel=1e-6)),
    ("clean_dqn.py", "100", 9),
    ("encoder_in_loop.py", "20", pytest.approx(43.897624, rel=1e-6)),
    ("augment_in_loop.py", "2", pytest.approx(590, abs=480)),  # Unseeded: eight spreads of 74, times 0.2 to 1.8.
])
def test_loop_gives_the_checksum_of_tf115(run, script, steps, checksum):
    assert json.loads(run(f"benchmarks/loops/{script}", steps).splitlines()[-1])["checksum"] == checksum


def test_eager_execution(run, tmp_path):
    (tmp_path / "eager.py").write_text(EAGER)
    assert "1.5 [0, 1] ['acc', 'loss'] lstm/kernel:0" in run(tmp_path / "eager.py")


def test_code_written_for_compat_v1(run, tmp_path):
    (tmp_path / "upgraded.py").write_text(COMPAT_V1)
    assert "6.0 ['rest']" in run(tmp_path / "upgraded.py", "--scale=2", "rest")
