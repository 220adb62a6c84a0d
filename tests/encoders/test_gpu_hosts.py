"""What a host with GPUs needs, shown with mocks: these tests have never met a real one."""

import importlib
import types

import keras
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from numpy.testing import assert_allclose

import graphrt
from graphrt import GraphrtError, _process, load_encoder
from graphrt._tf.session import PrivateSession
from graphrt.preprocessing import Resize


@pytest.fixture
def one_gpu(monkeypatch):
    monkeypatch.setattr(PrivateSession, "list_devices", lambda session: [types.SimpleNamespace(device_type="GPU")])


def test_a_keras_3_lstm_traces_no_gpu_kernel(monkeypatch):
    model, inputs = keras.Sequential([keras.Input((3, 2)), keras.layers.LSTM(2)]), np.ones((1, 3, 2))
    expected, asked = model(inputs), []
    rnn = importlib.import_module("keras.src.backend.tensorflow.rnn")  # In some releases a function hides it.
    monkeypatch.setattr(rnn, "_is_gpu_available", lambda: asked.append(1) or True)
    assert_allclose(load_encoder(model).batch(inputs), expected, atol=1e-6)
    assert not asked and model.layers[0].use_cudnn == "auto"


@pytest.mark.slow
def test_eager_loading_and_converting_get_a_process_without_gpus(monkeypatch, tmp_path):
    def note(values):
        import os

        (tmp_path / "seen").write_text(os.environ.get("CUDA_VISIBLE_DEVICES", "all"))
        return 2 * values

    keras.Sequential([keras.Input((2,)), keras.layers.Lambda(lambda x: x, name="own")]).save(tmp_path / "m.keras")
    monkeypatch.setattr("tensorflow.config.list_physical_devices", lambda kind: ["a GPU"])
    monkeypatch.setattr(tf.lite.TFLiteConverter, "convert", None)
    assert load_encoder(tmp_path / "m.keras", custom_objects={"own": note}, engine="litert")([1, 2]).tolist() == [2, 4]
    assert (tmp_path / "seen").read_text() == "-1"


def test_a_gpu_that_is_not_there_is_refused(one_gpu):
    with pytest.raises(GraphrtError, match="sees 1 GPU"):
        load_encoder(tf.identity, input_shape=(1,), device="gpu:7")


def test_resizing_stays_off_the_gpu(one_gpu):
    encoder = load_encoder(tf.nn.relu, input_shape=(2, 2), preprocess=[Resize(2, 2, "skimage")], device="gpu")
    encoder(np.zeros((4, 4), np.uint8))
    places = {op.type: op.device for op in encoder.graph.get_operations()}
    assert (places["MatMul"], places["Relu"]) == ("/device:CPU:0", "/device:GPU:0")


def test_a_checkpoint_names_no_device(one_gpu, tmp_path):
    with graphrt.Runtime({}, lambda: tf.Variable(1.0) + 1, device="gpu") as runtime:
        runtime.save(tmp_path / "model")
    assert not any(
        node.device for node in tf.MetaGraphDef.FromString((tmp_path / "model.meta").read_bytes()).graph_def.node
    )


def test_a_forked_child_gets_an_error_in_place_of_an_abort(one_gpu, monkeypatch):
    monkeypatch.setattr(_process, "forked_with_tensorflow", True)
    with pytest.raises(GraphrtError, match="CUDA would abort.*spawn"):
        load_encoder(tf.identity, input_shape=(1,), device="gpu")
