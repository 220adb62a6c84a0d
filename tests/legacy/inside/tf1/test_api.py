import functools
import importlib
import inspect
import os
import pickle
import types
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

from graphrt._patching import names
from graphrt._patching.missing import UnsupportedError
from graphrt.legacy.tf1 import signatures, tables

DATA = Path(__file__).with_name("data")


def recorded(file):
    return {name: parameters for name, *parameters in map(str.split, (DATA / file).read_text().splitlines())}


def find(root, name):
    return functools.reduce(getattr, name.split("."), root)


def lacking(root, listed):
    def resolves(name):
        try:
            find(root, name)
        except AttributeError:
            return False
        return True

    return [name for name in listed if not resolves(name)]


def test_99_percent_of_the_public_names_resolve():
    listed = recorded("tf115_api.txt")
    missing = lacking(tf, listed)
    print(f"{len(listed) - len(missing)} of {len(listed)}", missing)
    assert len(listed) > 3900
    assert len(missing) <= len(listed) / 100, missing


def test_nine_in_ten_names_of_standalone_keras_resolve():
    import keras

    listed = recorded("keras224_api.txt")
    missing = lacking(keras, listed)
    print(f"{len(listed) - len(missing)} of {len(listed)}", missing)
    assert len(missing) <= len(listed) / 10, missing


@pytest.mark.parametrize("name", signatures.CHANGES)
def test_positional_arguments_keep_their_order(name):
    value, old_order = find(tf, name), recorded("tf115_api.txt")[name]
    order = (value.__init__ if inspect.isclass(value) else value).positional_order
    assert order[:len(old_order)] == old_order


def test_an_argument_given_twice_is_refused():
    with pytest.raises(TypeError, match="each of them once"):
        tf.nn.top_k([1.0], 1, k=1)


def test_every_row_of_the_tables_holds():
    for row in tables.ALL:
        parent, _, name = row.old.rpartition(".")
        if isinstance(row, names.Moved):
            assert getattr(importlib.import_module(parent), name) is row.resolve(), row
        else:
            with pytest.raises(UnsupportedError, match="test_api.py") as raised:
                getattr(importlib.import_module(parent), name)
            assert row.way_forward in str(raised.value)


@pytest.mark.parametrize(("statement", "same_as"), [
    ("from tensorflow import Session as found", "Session"),
    ("import tensorflow.nn as found", "nn"),
    ("from tensorflow.train import Saver as found", "train.Saver"),
    ("from tensorflow.layers import dense as found", "layers.dense"),
    ("from tensorflow.nn.rnn_cell import LSTMCell as found", "nn.rnn_cell.LSTMCell"),
    ("import tensorflow.keras.backend as found", "keras.backend"),
    ("from tensorflow.keras.layers import BatchNormalization as found", "keras.layers.BatchNormalization"),
    ("from tensorflow.keras.utils import multi_gpu_model as found", "keras.utils.multi_gpu_model"),
    ("from tensorflow.app.flags import FLAGS as found", "flags.FLAGS"),
    ("from tensorflow.estimator.inputs import numpy_input_fn as found", "estimator.inputs.numpy_input_fn"),
    ("from tensorflow.python.estimator.estimator import Estimator as found", "estimator.Estimator"),
    ("from tensorflow.lite import TFLiteConverter as found", "lite.TFLiteConverter"),
    ("from tensorflow.compat.v1.losses import huber_loss as found", "losses.huber_loss"),
    ("import tensorflow.compat.v1 as v1; found = v1.estimator", "estimator"),
    ("from tensorflow.compat.v1.keras import layers as found", "keras.layers"),
    ("from tensorflow_core.python.framework.ops import Tensor as found", "Tensor"),
    ("from tensorflow import *; found = placeholder", "placeholder"),
])
def test_import_spellings(statement, same_as):
    scope = {}
    exec(statement, scope)
    assert scope["found"] is find(tf, same_as)


def test_version():
    assert tf.__version__ == tf.VERSION == tf.version.VERSION == tf.compat.v1.__version__ == "1.15.5"
    assert tf.compat.v2.__version__.startswith("2.")
    assert os.path.samefile(tf.__path__[0], os.path.dirname(tf.__file__))


def test_libraries_written_for_tensorflow_2_see_its_names():
    library = types.ModuleType("tensorboard.plugin")
    library.__file__ = importlib.util.find_spec("tensorboard").origin
    exec(
        "import tensorflow as tf; seen = tf.Variable, tf.saved_model.load, tf.losses.MSE, tf.__version__", vars(library)
    )
    v2 = tf.compat.v2
    assert library.seen == (v2.Variable, v2.saved_model.load, v2.losses.MSE, v2.__version__)
    assert tf.losses is tf.compat.v1.losses


def test_names_can_be_patched_and_pickled():
    session = tf.Session
    with mock.patch("tensorflow.Session") as patched:
        assert tf.Session is patched
    assert tf.Session is session
    functions = [tf.nn.relu, tf.Tensor, tf.maximum, tf.reduce_max, tf.matmul, tf.random_uniform]
    assert pickle.loads(pickle.dumps(functions)) == functions


def test_spellings_from_before_1_0():
    with tf.Graph().as_default(), tf.Session() as sess:
        pair = tf.pack([tf.mul(2.0, 3.0), tf.neg(tf.sub(1.0, 5.0))])
        tf.scalar_summary("mean reward", pair[0])
        product = tf.batch_matmul([[[1.0, 2.0]]], [[[3.0, 4.0]]], adj_y=True)
        assert sess.run(tf.select([True, False], pair, -pair)).tolist() == [6, -4]
        assert sess.run(product).item() == 11
        assert tf.Summary.FromString(sess.run(tf.merge_all_summaries())).value[0].tag == "mean reward"


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'sesion'"):
        _ = tf.sesion


def test_a_fed_list_of_unequal_arrays_is_still_refused():
    with tf.Graph().as_default(), tf.Session() as sess, pytest.raises(ValueError):
        x = tf.placeholder(tf.float32)
        sess.run(x, {x: [1.0, np.ones(2)]})


def test_a_fractional_dimension_is_still_refused():
    with pytest.raises(TypeError, match="2.5"):
        tf.TensorShape([2.5])


def test_a_strategy_on_a_cluster_is_refused(monkeypatch):
    strategy = tf.distribute.OneDeviceStrategy("/cpu:0")
    assert tf.estimator.RunConfig(train_distribute=strategy).is_chief
    monkeypatch.setenv("TF_CONFIG", '{"cluster": {"chief": ["127.0.0.1:1"]}, "task": {"type": "chief", "index": 0}}')
    with pytest.raises(UnsupportedError, match="Leave the strategy out"):
        tf.estimator.RunConfig(train_distribute=strategy)
