"""The old stack ran these on a GPU only, so the judge is the ordinary layer with the same weights."""

import keras
import numpy as np
import pytest
import tensorflow as tf

BOTH = pytest.mark.parametrize("package", [keras, tf.keras], ids=["keras", "tf.keras"])


@pytest.fixture(autouse=True)
def empty_graph():
    keras.backend.clear_session()
    tf.keras.backend.clear_session()


def numbers(*shape):
    return np.random.RandomState(0).uniform(-1, 1, shape).astype(np.float32)


def compiled(package, shape, layers):
    source = result = package.layers.Input(shape)
    for layer in layers:
        result = layer(result)
    model = package.models.Model(source, result)
    model.compile("sgd", "mse")
    return model


@BOTH
@pytest.mark.parametrize(("kind", "options"), [("LSTM", {}), ("GRU", {"reset_after": True})])
def test_a_cudnn_layer_trains_and_equals_the_plain_one(package, kind, options, tmp_path):
    fast = getattr(package.layers, f"CuDNN{kind}")(2, return_sequences=True, bias_initializer="random_normal")
    plain = getattr(package.layers, kind)(2, return_sequences=True, recurrent_activation="sigmoid", **options)
    fast, plain = (compiled(package, (4, 3), [layer]) for layer in (fast, plain))
    x, y = numbers(5, 4, 3), numbers(5, 4, 2)
    assert fast.train_on_batch(x, y) > fast.train_on_batch(x, y)
    fast.save_weights(str(tmp_path / "weights.h5"))
    plain.load_weights(str(tmp_path / "weights.h5"))  # Keras converts from cuDNN's layout here.
    np.testing.assert_allclose(fast.predict(x), plain.predict(x), atol=1e-5)


STACKS = {
    1: lambda L, **at: [L.Conv1D(3, 2, strides=2, **at), L.MaxPool1D(2, 1, **at), L.SeparableConv1D(2, 2, **at)],
    2: lambda L, **at: [
        L.Conv2D(3, (2, 3), strides=(1, 2), padding="same", **at), L.Conv2DTranspose(2, 2, strides=(1, 2), **at),
        L.BatchNormalization(axis=1 if at["data_format"] == "channels_first" else -1),
        L.MaxPool2D((2, 1), **at), L.DepthwiseConv2D(2, **at), L.SeparableConv2D(2, 2, **at), L.AvgPool2D((1, 2), **at),
    ],
    3: lambda L, **at: [
        L.Conv3D(3, (1, 2, 3), **at), L.MaxPool3D((2, 1, 1), **at), L.Conv3DTranspose(2, 2, strides=(2, 1, 1), **at),
        L.AvgPool3D((1, 2, 1), **at),
    ],
}


@BOTH
@pytest.mark.parametrize("rank", STACKS)
def test_channels_first_trains_as_channels_last_does(package, rank):
    x = numbers(3, *(8, 6, 5)[:rank], 2)
    turned = np.moveaxis(x, -1, 1)
    last = compiled(package, x.shape[1:], STACKS[rank](package.layers, data_format="channels_last"))
    first = compiled(package, turned.shape[1:], STACKS[rank](package.layers, data_format="channels_first"))
    first.set_weights(last.get_weights())
    y = last.predict(x)
    np.testing.assert_allclose(np.moveaxis(first.predict(turned), 1, -1), y, atol=1e-5)
    assert first.train_on_batch(turned, np.moveaxis(y + 1, -1, 1)) == pytest.approx(last.train_on_batch(x, y + 1), 1e-4)
    layouts = {op.get_attr("data_format") for op in tf.get_default_graph().get_operations()
               if op.type.startswith(("Conv", "Depthwise", "MaxPool", "AvgPool"))}
    assert layouts <= {b"NHWC", b"NDHWC"}  # So it does not depend on oneDNN.


def test_the_name_of_a_channels_first_op_gives_its_result():
    result = tf.nn.conv2d(tf.ones([1, 2, 4, 4]), tf.ones([1, 1, 2, 3]), [1, 1, 2, 2], "SAME", data_format="NCHW")
    assert (result.name, result.shape) == ("Conv2D:0", [1, 3, 2, 2])
