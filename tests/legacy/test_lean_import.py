"""`import tensorflow` loads little, and nothing that is left out is missed. Each case forks from a fresh import."""

import json
import os
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

SERVER = """
import json, os, sys, traceback
import numpy as np
import tensorflow as tf

def loaded():
    heavy = "graphrt._tf.whole", "tf_keras", "pandas", "scipy.sparse", "requests"
    return [name for name in heavy if name in sys.modules]

def run(value):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(value)

for line in sys.stdin:
    if not os.fork():
        try:
            exec(json.loads(line))
            print(json.dumps(""), flush=True)
        except BaseException:
            print(json.dumps(traceback.format_exc()), flush=True)
        os._exit(0)
    if os.wait()[1]:
        print(json.dumps("The process died."), flush=True)
"""

CASES = {
    "a whole training script stays lean": """
        tf.set_random_seed(1)
        x = tf.placeholder_with_default([[1.0, 2.0]], [None, 2])
        loss = tf.reduce_mean(tf.nn.relu(tf.matmul(x, tf.get_variable("w", [2, 2]))))
        tf.summary.scalar("loss", loss)
        run(tf.train.AdamOptimizer().minimize(loss))
        tf.train.export_meta_graph("other.meta", saver_def=tf.train.Saver().as_saver_def())
        tf.ConfigProto(), tf.app.flags, tf.gfile.Exists("x"), tf.train.latest_checkpoint(".")
        assert loaded() == [], loaded()
    """,
    "collections come back as objects": """
        tf.train.import_meta_graph("model.meta")
        assert [variable.name for variable in tf.trainable_variables()] == ["w:0"]
    """,
    "layers load neither pandas nor SciPy": """
        from tensorflow.python.keras.layers import Dense
        assert Dense is tf.keras.layers.Dense and tf.layers.dense(tf.ones([1, 2]), 3).shape == (1, 3)
        assert loaded() == ["graphrt._tf.whole", "tf_keras"], loaded()
        import pandas, scipy.sparse
        from tf_keras.src.engine import data_adapter, training_v1
        assert data_adapter.pd.Series is pandas.Series and training_v1.issparse(scipy.sparse.eye(2))
        from tensorflow.python.ops import rnn_cell_impl
        assert rnn_cell_impl.LSTMCell is tf.nn.rnn_cell.LSTMCell
        assert run(tf.train.exponential_decay(1.0, 2, 1, 0.5)) == 0.25
    """,
    "a gradient that another module registers": """
        from tensorflow.python.framework import ops
        assert callable(ops.get_gradient_function(tf.raw_ops.FFT(input=tf.zeros([2], tf.complex64)).op))
    """,
    "a second gradient fails at the program's line": """
        try:
            tf.RegisterGradient("FFT")(lambda op, grad: grad)
        except KeyError:
            tf.keras.layers.Dense(1)
        else:
            raise AssertionError("Registered twice.")
    """,
    "sparse tensors": "assert run(tf.square(tf.SparseTensor([[0]], [-3.0], [2]))).values.tolist() == [9]",
    "ragged tensors": """
        assert run(tf.add(tf.RaggedTensor.from_row_lengths([1, 2], [2, 0]), 1)).to_list() == [[2, 3], []]
    """,
    "tf-keras imported first": "import tf_keras; assert tf.keras.layers.Dense is tf_keras.layers.Dense",
    "threads that load at once": """
        from concurrent.futures import ThreadPoolExecutor
        paths = "train.AdamOptimizer layers.dense data.Dataset nn.dynamic_rnn gradients image.resize_images".split()
        assert all(ThreadPoolExecutor(6).map(lambda path: callable(eval("tf." + path)), paths))
    """,
    "a thread waits for its turn before it begins to import Keras": """
        from concurrent.futures import ThreadPoolExecutor, wait
        from graphrt._tf import lean_import
        with lean_import._importing():
            dense = ThreadPoolExecutor().submit(lambda: tf.layers.dense)
            wait([dense], timeout=1)
            assert "tf_keras" not in sys.modules
        assert callable(dense.result())
    """,
    "loading draws no random numbers": """
        import random
        before = random.getstate(), np.random.get_state()[1:3]
        tf.layers.dense, tf.estimator.Estimator
        np.testing.assert_equal((random.getstate(), np.random.get_state()[1:3]), before)
    """,
    "a modern library that looks a name up for the script gets the old one": """
        import pytest
        pytest.MonkeyPatch().setattr("tensorflow.nn.dropout", "patched")
        assert tf.nn.dropout == "patched"
    """,
    "a star import": """
        names = {}
        exec("from tensorflow.compat.v1 import *", names)
        assert {"estimator", "keras", "layers", "nn", "flags", "Session"} <= set(names)
        assert names["estimator"].Exporter and names["layers"] is tf.layers
    """,
    "nothing lean brings the stale Keras": """
        from graphrt._tf import lean_import
        for name in list(lean_import.implementation_modules()):
            if lean_import.loaded_with(name) == name:
                lean_import.implementation(name)
                assert "tensorflow.python.keras" not in sys.modules, name
    """,
}


@pytest.fixture(scope="module")
def failure_of(tmp_path_factory):
    command = [sys.executable, "-m", "graphrt", "run", "-c", SERVER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("lean"), **pipes) as server:

        def ask(source):
            print(json.dumps(textwrap.dedent(source)), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        assert ask("tf.Variable(1, name='w'); tf.train.export_meta_graph('model.meta')") == ""
        yield ask


@pytest.mark.parametrize("case", CASES)
def test_case(failure_of, case):
    failure = failure_of(CASES[case])
    assert not failure, failure
