"""Live Sessions, graph-mode Keras models and build functions."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
import tf_keras
import tf_slim as slim
from numpy.testing import assert_allclose

import graphrt
from graphrt import GraphrtError, load_encoder

pytestmark = pytest.mark.filterwarnings("error::graphrt.errors.ModelWarning")


def conv_slim(obs, is_training=True):
    net = obs / 255.0
    for index, depth in enumerate([8, 16, 16, 32]):
        net = slim.conv2d(
            net,
            depth,
            4,
            2,
            "VALID",
            normalizer_fn=slim.batch_norm,
            normalizer_params={"is_training": is_training},
            scope=f"encoder/conv{index}",
        )
    return slim.linear(slim.dropout(slim.flatten(net), 0.9, is_training=is_training), 16, scope="encoder/mean")


def test_slim_build_function(models):
    expected = np.load(models / "conv_slim/expected.npz")
    options = {"weights": models / "conv_slim/checkpoint", "input_shape": (64, 64, 3)}
    assert_allclose(load_encoder(conv_slim, **options).batch(expected["inputs"]), expected["mean"], atol=1e-5)
    with pytest.warns(UserWarning, match="training mode"):
        left_in_training = load_encoder(lambda obs: conv_slim(obs), **options)
    assert_allclose(left_in_training.batch(expected["inputs"]), expected["mean"], atol=1e-5)


def test_slim_nets(tmp_path):
    from tf_slim.nets import resnet_v1

    def network(obs, is_training=True):
        with slim.arg_scope(resnet_v1.resnet_arg_scope()):
            blocks = [resnet_v1.resnet_v1_block("block1", base_depth=2, num_units=1, stride=2)]
            return resnet_v1.resnet_v1(obs, blocks, is_training=is_training, scope="resnet")

    images = np.random.default_rng(0).random((2, 16, 16, 3))
    with graphrt.Runtime({"obs": (None, 16, 16, 3)}, lambda obs: network(obs, False)[0]) as runtime:
        runtime.save(tmp_path / "resnet")
        expected = runtime(images)
    encoder = load_encoder(network, weights=tmp_path, input_shape=(None, None, 3))
    assert_allclose(encoder.batch(images), expected, atol=1e-5)
    assert encoder(np.zeros((32, 20, 3))).shape == expected.shape[1:]
    assert load_encoder(
        network, weights=tmp_path, input_shape=(16, 16, 3), output="resnet/conv1"
    ).output_spec.shape == (8, 8, 64)


def test_tf_layers_with_a_list_of_arrays():
    def build(obs):
        return {"hidden": obs, "code": tf.layers.batch_normalization(tf.layers.dense(obs, 1), epsilon=0.01)}

    trainable = [[[1], [2]], [3], [2], [1]]
    encoder = load_encoder(build, weights=[*trainable, [4], [3.99]], input_shape=(2,), output="code")
    assert_allclose(encoder([1, 1]), [(6 - 4) / 2 * 2 + 1], rtol=1e-6)
    for weights, message in [
        (trainable, "moving_mean"),
        (trainable[:3], "found 3 arrays"),
        (None, "initial weights"),
        (trainable[::-1], "another order"),
    ]:
        with pytest.raises(GraphrtError, match=message):
            load_encoder(build, weights=weights, input_shape=(2,), output="code")
    assert load_encoder(build, input_shape=(2,), output="hidden")([1, 2]).tolist() == [1, 2]


def test_wrong_checkpoint_for_a_build_function(models):
    with pytest.raises(GraphrtError, match="no value for.*encoder/conv0.*nearest"):
        load_encoder(conv_slim, weights=models / "mlp_vae/checkpoint", input_shape=(64, 64, 3))


@pytest.mark.parametrize("use_resource", [False, True])
def test_live_session(use_resource):
    with tf.Graph().as_default() as graph, tf.Session() as session:
        obs = tf.placeholder(tf.float32, [None, 2])
        scale = tf.get_variable("scale", initializer=[2.0, 3.0], use_resource=use_resource)
        latent, train = obs * scale, tf.assign_add(scale, [1.0, 1.0])
        start = tf.global_variables_initializer()
        graph.finalize()
        with pytest.raises(GraphrtError, match="no value"):
            load_encoder(session, output=latent)
        session.run(start)
        encoder = load_encoder(session, input=obs, output=latent)
        session.run(train)
        assert encoder([1, 1]).tolist() == [2, 3]
        assert load_encoder(latent)([1, 1]).tolist() == [3, 4]
        encoder.reload()
    assert encoder([1, 1]).tolist() == [3, 4]
    with pytest.raises(GraphrtError, match="closed Session"):
        encoder.reload()


def test_keras_model_in_a_v1_graph_keeps_its_trained_weights():
    obs = np.float32([[1, 2, 3]])
    with tf.Graph().as_default():
        layers = tf_keras.layers
        model = tf_keras.Sequential(
            [
                layers.Dense(4, input_shape=(3,), name="hidden"),
                layers.BatchNormalization(),
                layers.Dropout(0.5),
                layers.Dense(2),
            ]
        )
        with pytest.raises(GraphrtError, match="No open Session"):
            load_encoder(model)
        model.set_weights([weight + 0.5 for weight in model.get_weights()])
        expected, (kernel, bias) = model.predict(obs), model.get_weights()[:2]
        assert_allclose(load_encoder(model).batch(obs), expected, atol=1e-5)
        assert_allclose(load_encoder(model, output="hidden").batch(obs), obs @ kernel + bias, atol=1e-5)
        own = tf_keras.src.backend.get_session()
        with tf.Session() as second:
            second.run(tf.global_variables_initializer())
            with pytest.raises(GraphrtError, match="session="):
                load_encoder(model)
            assert_allclose(load_encoder(model, session=own).batch(obs), expected, atol=1e-5)
    tf_keras.backend.clear_session()


def test_the_users_eager_keras_models_keep_working():
    model = tf_keras.Sequential([tf_keras.layers.BatchNormalization(input_shape=(1,))])
    load_encoder(lambda obs: tf_keras.layers.BatchNormalization()(obs), input_shape=(1,), weights=[[1]] * 4)
    assert model(np.ones((2, 1))).shape == (2, 1)


def test_with_eager_execution_off(run_python, models, tmp_path):
    import keras

    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(2)])
    model.save(tmp_path / "new.keras")
    np.save(tmp_path / "new.npy", model(np.ones((1, 4))))
    run_python(
        """
        import sys
        import numpy as np, tensorflow.compat.v1 as tf, graphrt
        tf.disable_v2_behavior()
        for path in ["mlp_vae/checkpoint", "conv_slim/frozen.pb", "conv_slim/saved_model", "keras_vae/encoder.h5"]:
            expected = np.load(f"{sys.argv[1]}/{path.split('/')[0]}/expected.npz")
            encoder = graphrt.load_encoder(f"{sys.argv[1]}/{path}", output="mean")
            np.testing.assert_allclose(encoder.batch(expected["inputs"]), expected["mean"], atol=1e-5)
        found = graphrt.load_encoder("new.keras").batch(np.ones((1, 4)))
        np.testing.assert_allclose(found, np.load("new.npy"), atol=1e-6)
        runtime = graphrt.Runtime({"x": (None, 2)}, lambda x: tf.layers.dense(x, 1), weights=[[[1], [2]], [3]])
        assert runtime([[1, 1]]) == 6
        assert not tf.get_default_graph().get_operations() and tf.get_default_session() is None
        assert not tf.executing_eagerly()
    """,
        models,
    )
