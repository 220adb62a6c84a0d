"""Models in the less common formats, written by the real old stack, each with the numbers that it computes.

It installs Keras 1.2.2 into a temporary folder.
"""

import io
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile

import h5py
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
sys.dont_write_bytecode = True
from recording import DATA, fresh_folder, repeatable, save_arrays, save_checkpoint, scramble, uniform, write_proto  # noqa: E402

FORMATS = os.path.join(DATA, "formats")
CASES = []


def case(function):
    CASES.append(function)
    return function


def finish_keras(name, model, inputs, predict=None, edit=None):
    folder, rng = fresh_folder(FORMATS, name), np.random.RandomState(1)
    model.set_weights([rng.uniform(0.1 if w.ndim < 2 else -0.5, 0.6, w.shape) for w in model.get_weights()])
    path = os.path.join(folder, "model.h5")
    model.save(path)
    if edit:
        with h5py.File(path, "r+") as file:
            edit(file)
    save_arrays(folder + "/expected.npz", inputs=inputs, latents=(predict or model.predict)(inputs))


def as_keras_2_reads(name):
    import keras

    return lambda inputs: keras.models.load_model(os.path.join(FORMATS, name, "model.h5")).predict(inputs)


def write_keras_1():
    """In a process of its own, with Keras 1.2.2. The numbers are recorded afterwards, by Keras 2.2.4."""
    from keras import layers, models

    for order, shape in (("tf", (6, 6, 2)), ("th", (2, 6, 6))):
        stack = [
            layers.ZeroPadding2D(input_shape=shape) if order == "tf" else layers.Activation("tanh", input_shape=shape),
            layers.Convolution2D(3, 3, 2, subsample=(1, 2), activation="tanh", dim_ordering=order),
            layers.BatchNormalization(axis=1 if order == "th" else -1),
            layers.MaxPooling2D(dim_ordering=order),
            layers.Flatten(),
            layers.Dropout(0.5),
            layers.Dense(2),
        ]
        finish_keras("keras_1_" + order, models.Sequential(stack), uniform(5, *shape), np.copy)
    obs = layers.Input((5, 3))
    hidden = layers.LSTM(3, return_sequences=True)(layers.Convolution1D(2, 2)(obs))
    finish_keras("keras_1_recurrent", models.Model(obs, layers.GRU(2)(hidden)), uniform(5, 5, 3), np.copy)


@case
def keras_1():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_call(
            [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder, "keras==1.2.2"]
        )
        subprocess.check_call([sys.executable, __file__, "keras 1"], env=dict(os.environ, PYTHONPATH=folder))
    for name in ("keras_1_tf", "keras_1_th", "keras_1_recurrent"):
        path = os.path.join(FORMATS, name, "expected.npz")
        inputs = np.load(path)["inputs"]
        save_arrays(path, inputs=inputs, latents=as_keras_2_reads(name)(inputs))


@case
def keras_2():
    import keras

    for name, library in (("keras_bilinear", keras), ("tf_keras_bilinear", tf.keras)):
        layers = library.layers
        stack = [layers.Conv2D(1, 2, input_shape=(4, 4, 1)), layers.UpSampling2D((2, 3), interpolation="bilinear")]
        finish_keras(name, library.Sequential(stack), uniform(5, 4, 4, 1))
    layers = keras.layers
    stack = [layers.Conv2D(2, 3, input_shape=(2, 5, 5), data_format="channels_first"), layers.Reshape((6, 3))]
    model = keras.Sequential(stack + [keras.Sequential([layers.Conv1D(2, 2, input_shape=(6, 3))])])

    def by_theano(file):
        file.attrs["backend"] = file["model_weights"].attrs["backend"] = b"theano"

    finish_keras("keras_theano", model, uniform(5, 2, 5, 5), as_keras_2_reads("keras_theano"), by_theano)

    def recurrent(lstm, gru):
        return keras.Sequential([layers.Bidirectional(lstm(3, return_sequences=True), input_shape=(4, 2)), gru(2)])

    def on_a_cpu(inputs):
        twin = recurrent(
            lambda *a, **k: layers.LSTM(*a, recurrent_activation="sigmoid", **k),
            lambda units: layers.GRU(units, recurrent_activation="sigmoid", reset_after=True),
        )
        twin.load_weights(os.path.join(FORMATS, "keras_cudnn", "model.h5"))
        return twin.predict(inputs)

    keras.backend.set_session(tf.Session(config=tf.ConfigProto(graph_options={"place_pruned_graph": True})))
    finish_keras("keras_cudnn", recurrent(layers.CuDNNLSTM, layers.CuDNNGRU), uniform(5, 4, 2), on_a_cpu)


@case
def cudnn_rnn():
    """No GPU is needed: the checkpoint comes from the compatible cells, which share the layer's format."""
    cudnn, inputs = tf.contrib.cudnn_rnn, uniform(5, 4, 3)
    for name, layer, cell, direction in (
        ("cudnn_lstm", cudnn.CudnnLSTM, cudnn.CudnnCompatibleLSTMCell, "bidirectional"),
        ("cudnn_gru", cudnn.CudnnGRU, cudnn.CudnnCompatibleGRUCell, "unidirectional"),
    ):
        folder = fresh_folder(FORMATS, name)
        with tf.Graph().as_default(), tf.Session() as session, tf.variable_scope(name):
            if direction == "bidirectional":
                cells = [[cell(2), cell(2)] for _ in range(2)]
                outputs = tf.contrib.rnn.stack_bidirectional_dynamic_rnn(*cells, tf.constant(inputs), dtype=tf.float32)[
                    0
                ]
            else:
                outputs = tf.nn.dynamic_rnn(
                    tf.nn.rnn_cell.MultiRNNCell([cell(2), cell(2)]), tf.constant(inputs), dtype=tf.float32
                )[0]
            scramble(session)
            save_checkpoint(session, folder + "/model")
            save_arrays(folder + "/expected.npz", inputs=inputs, latents=session.run(outputs))
        with tf.Graph().as_default():
            obs = tf.placeholder(tf.float32, [None, 4, 3])
            outputs = layer(2, 2, direction=direction)(tf.transpose(obs, [1, 0, 2]), training=False)[0]
            tf.transpose(outputs, [1, 0, 2], "latent")
            write_proto(folder + "/model.meta", tf.train.Saver().export_meta_graph())


@case
def channels_first():
    def network(obs, data_format):
        options = {"data_format": data_format}
        net = tf.layers.conv2d(obs, 4, (3, 2), (2, 1), "same", activation=tf.tanh, name="a", **options)
        net = tf.layers.batch_normalization(net, 1 if data_format == "channels_first" else 3, name="b")
        net = tf.layers.max_pooling2d(net, (1, 2), (1, 2), **options)
        net = tf.layers.separable_conv2d(net, 2, 2, name="c", **options)
        return tf.layers.average_pooling2d(
            tf.layers.conv2d_transpose(net, 2, 3, 2, name="d", **options), 2, 1, **options
        )

    folder, inputs = fresh_folder(FORMATS, "channels_first"), uniform(5, 2, 7, 8)
    with tf.Graph().as_default(), tf.Session() as session:
        twin = network(tf.constant(inputs.transpose(0, 2, 3, 1)), "channels_last")
        scramble(session)
        save_checkpoint(session, folder + "/model")
        save_arrays(folder + "/expected.npz", inputs=inputs, latents=session.run(twin).transpose(0, 3, 1, 2))
    tf.keras.backend.manual_variable_initialization(True)  # Or a layer adds ops in the order of a set.
    with tf.Graph().as_default():
        tf.identity(network(tf.placeholder(tf.float32, [None, 2, 7, 8]), "channels_first"), "latent")
        write_proto(folder + "/model.meta", tf.train.Saver().export_meta_graph())
    tf.keras.backend.manual_variable_initialization(False)


@case
def sharded_v1():
    folder, inputs = fresh_folder(FORMATS, "sharded_v1"), uniform(5, 3)
    with tf.Graph().as_default(), tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as session:
        net = obs = tf.placeholder(tf.float32, [None, 3])
        for index in range(2):
            with tf.device("/cpu:%d" % index):
                net = tf.layers.dense(net, 2, tf.tanh)
        latent = tf.identity(net, "latent")
        scramble(session)
        save_checkpoint(session, folder + "/model", tf.train.Saver(write_version=tf.train.SaverDef.V1, sharded=True))
        with open(folder + "/checkpoint", "w") as file:
            file.write('model_checkpoint_path: "model-?????-of-00002"\n')
        save_arrays(folder + "/expected.npz", inputs=inputs, latents=session.run(latent, {obs: inputs}))


@case
def hub_module():
    import tensorflow_hub as hub

    def module(training):
        obs = tf.placeholder(tf.float32, [None, 4])
        hidden = tf.matmul(obs, tf.get_variable("w", [4, 3], partitioner=tf.fixed_size_partitioner(2)))
        hidden = tf.layers.batch_normalization(hidden, training=training)
        hub.add_signature(inputs=obs, outputs={"default": tf.layers.dense(hidden, 2), "hidden": hidden})

    folder, inputs = fresh_folder(FORMATS, "hub_module"), uniform(5, 4)
    spec = hub.create_module_spec(module, [({"train"}, {"training": True}), (set(), {"training": False})])
    with tf.Graph().as_default(), tf.Session() as session:
        instance = hub.Module(spec)
        latent = instance(inputs)
        scramble(session)
        instance.export(folder + "/module", session)
        save_arrays(folder + "/expected.npz", inputs=inputs, latents=session.run(latent))
    with open(folder + "/module/saved_model.pb", "rb") as file:
        saved = SavedModel.FromString(file.read())
    write_proto(folder + "/module/saved_model.pb", saved)


@case
def weight_files():
    folder, inputs = fresh_folder(FORMATS, "weight_files"), uniform(5, 3)
    with tf.Graph().as_default(), tf.Session() as session:
        latent = tf.layers.dense(tf.layers.dense(tf.constant(inputs), 4, tf.tanh, name="a"), 2, name="b")
        scramble(session)
        whole = [np.round(value * 10000).astype(int) for value in session.run(tf.trainable_variables())]
        for variable, value in zip(tf.trainable_variables(), whole):
            variable.load(value / 10000.0, session)
        arrays = session.run(tf.trainable_variables())
        save_arrays(folder + "/expected.npz", inputs=inputs, latents=session.run(latent))
        named = {variable.name: value for variable, value in zip(tf.trainable_variables(), arrays)}
    with open(folder + "/world_models.json", "w") as file:
        json.dump([value.tolist() for value in whole], file)
    save_arrays(folder + "/by_name.npz", unused=np.zeros(1), **named)
    save_arrays(folder + "/by_position.npz", **{"arr_%d" % index: value for index, value in enumerate(arrays)})
    np.save(folder + "/nested.npy", {"a": {"kernel": arrays[0], "bias": arrays[1]}, "b": arrays[2:]})
    np.save(folder + "/list.npy", arrays)


def _without_addresses(path):
    """The archive holds the time of day, and its JSON the addresses of functions."""

    def timeless(content):
        with zipfile.ZipFile(io.BytesIO(content)) as old:
            rewritten = io.BytesIO()
            with zipfile.ZipFile(rewritten, "w") as new:
                for name in old.namelist():
                    member = old.read(name)
                    member = timeless(member) if name == "parameters" else member
                    new.writestr(
                        zipfile.ZipInfo(name), re.sub(b" at 0x[0-9a-fA-F]+", b"", member) if name == "data" else member
                    )
        return rewritten.getvalue()

    with open(path, "rb") as file:
        content = timeless(file.read())
    with open(path, "wb") as file:
        file.write(content)


@case
def stable_baselines():
    import gym
    import stable_baselines as sb
    from gym.spaces import Box, Discrete, MultiDiscrete
    from stable_baselines.common.vec_env import DummyVecEnv

    vector, image, box = (
        Box(-2, 2, (3,)),
        Box(0, 255, (36, 36, 1), np.uint8),
        Box(np.float32([-1, -3]), np.float32([1, 3])),
    )
    small = {"layers": [5, 4]}
    agents = [
        (
            "ppo2.zip",
            sb.PPO2,
            "MlpPolicy",
            vector,
            Discrete(3),
            {"net_arch": [6, {"pi": [5], "vf": [4, 3]}], "act_fun": tf.nn.elu},
        ),
        ("a2c.pkl", sb.A2C, "MlpPolicy", Discrete(4), MultiDiscrete([2, 3]), small),
        ("cnn.zip", sb.A2C, "CnnPolicy", image, box, {}),
        ("lstm.zip", sb.A2C, "MlpLnLstmPolicy", vector, Discrete(3), {"n_lstm": 3, "layers": [4]}),
        ("dqn.pkl", sb.DQN, "LnMlpPolicy", vector, Discrete(3), small),
        ("sac.zip", sb.SAC, "MlpPolicy", vector, box, small),
        ("td3.zip", sb.TD3, "LnMlpPolicy", vector, box, small),
    ]
    folder, rng = fresh_folder(FORMATS, "stable_baselines"), np.random.RandomState(0)
    for name, algorithm, policy, observations, actions, options in agents:
        env = gym.Env()
        env.observation_space, env.action_space = observations, actions
        observations.seed(0), actions.seed(0)
        inputs = np.array([observations.sample() for _ in range(5)])
        agent = algorithm(policy, DummyVecEnv([lambda env=env: env]), policy_kwargs=options)
        size = 0.05 if policy == "CnnPolicy" else 0.9
        agent.load_parameters(
            {key: rng.uniform(-size, size, value.shape) for key, value in agent.get_parameters().items()}
        )
        agent.save(os.path.join(folder, name), cloudpickle=name.endswith(".pkl"))
        if name.endswith(".zip"):
            _without_addresses(os.path.join(folder, name))
        results, state = {"action": [], "logits": [], "value": []}, None
        for row in inputs:
            if algorithm in (sb.PPO2, sb.A2C):
                model = agent.act_model if algorithm is sb.PPO2 else agent.step_model
                feeds = {model.obs_ph: [row]}
                if model.recurrent:
                    feeds.update(
                        {model.states_ph: model.initial_state if state is None else state, model.dones_ph: [0]}
                    )
                fetched = agent.sess.run([model.policy, model.value_flat], feeds)
            elif algorithm is sb.DQN:
                scores = agent.sess.run(agent.step_model.q_values, {agent.step_model.obs_ph: [row]})
                fetched = scores, scores.max(1)
            else:
                fetched = (
                    agent.sess.run(
                        [agent.policy_tf.act_mu, agent.policy_tf.value_fn[:, 0]], {agent.observations_ph: [row]}
                    )
                    if algorithm is sb.SAC
                    else ()
                )
            action, state = agent.predict(row[None], state, deterministic=True)
            for key, value in zip(results, (action, *fetched)):
                results[key].append(value[0])
        save_arrays(
            os.path.join(folder, name[:-4] + "_expected.npz"),
            inputs=inputs,
            **{key: np.array(rows) for key, rows in results.items() if rows},
        )


if __name__ == "__main__":
    repeatable()
    if sys.argv[1:] == ["keras 1"]:
        write_keras_1()
    else:
        for make in CASES:
            make()
