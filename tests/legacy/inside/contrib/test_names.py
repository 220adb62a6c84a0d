"""Which of TensorFlow 1.15's contrib names resolve, by which import paths, and what the rest say."""

import json
from pathlib import Path

import pytest
import tensorflow as tf

from graphrt._patching.missing import UnsupportedError

RECORDED = json.loads((Path(__file__).parent / "data" / "names.json").read_text(encoding="utf-8"))
# What these modules happened to import from parts of TensorFlow that have changed.
ABSENT = {
    "distribute": "MultiWorkerAllReduce get_loss_reduction",
    "estimator": "boosted_trees_classifier_train_in_memory boosted_trees_regressor_train_in_memory",
    "keras": "api",
    "quantization": """BesselI0e BesselI1e CompareAndBitpack bessel_i0e bessel_i0e_eager_fallback bessel_i1e
        bessel_i1e_eager_fallback compare_and_bitpack compare_and_bitpack_eager_fallback""",
    "remote_fused_graph": "remote_fused_graph_execute",
    "tpu": "outside_compilation",
}


@pytest.mark.parametrize("area", RECORDED)
def test_the_names_of_tf115_resolve(area):
    module = getattr(tf.contrib, area)
    assert {name for name in RECORDED[area].split() if not hasattr(module, name)} <= {*ABSENT.get(area, "").split()}


@pytest.mark.parametrize("statement, name", [
    ("from tensorflow.contrib.rnn import *", "LayerNormBasicLSTMCell"),
    ("import tensorflow.contrib.slim.nets; vgg = tensorflow.contrib.slim.nets.vgg.vgg_16", "vgg"),
    ("from tensorflow.contrib.slim.nets import inception, resnet_v1", "resnet_v1"),
    ("from tensorflow.contrib.layers.python import layers; conv = layers.conv2d", "conv"),
    ("from tensorflow.contrib.learn.python.learn.datasets.mnist import read_data_sets", "read_data_sets"),
    ("from tensorflow.contrib.tensorboard.plugins import projector; config = projector.ProjectorConfig()", "config"),
    ("from tensorflow.contrib.keras.api.keras.layers import Dense", "Dense"),
    ("from tensorflow.contrib.keras.python.keras.layers import Dense", "Dense"),
    ("import tensorflow.contrib.eager.python.network; from tensorflow.contrib.eager import Network", "Network"),
    ("import tensorflow.contrib.eager as tfe; Network = tfe.Network", "Network"),
    ("from tensorflow.contrib.summary import scalar", "scalar"),
    ("from tensorflow.contrib.data import Dataset", "Dataset"),
    ("from tensorflow.contrib.rnn.python.ops.core_rnn_cell_impl import GRUCell, _linear", "GRUCell"),
    ("from tensorflow.contrib.rnn.python.ops.core_rnn import static_rnn", "static_rnn"),
])
def test_import_spellings(statement, name):
    namespace = {}
    exec(statement, namespace)
    assert namespace[name] is not None


@pytest.mark.parametrize("statement, advice", [
    ("tf.contrib.tensor_forest.python.ops.tensor_forest_ops.scatter_add_ndim(1, 2, 3)", "scikit-learn"),
    ("tf.contrib.memory_stats.BytesInUse()", "get_memory_info"),
    ("tf.contrib.tpu.keras_to_tpu_model(None)", "TPUStrategy"),
    ("tf.contrib.nothing", "1.15 did not have it"),
])
def test_the_error_names_a_way_forward(statement, advice):
    with pytest.raises(UnsupportedError, match=advice):
        exec(statement, {"tf": tf})
