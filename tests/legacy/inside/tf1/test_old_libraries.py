"""Libraries of the period, as released."""

import gym
import keras
import numpy as np
import pytest
import tensorflow as tf


@pytest.fixture(autouse=True)
def empty_graph():
    keras.backend.clear_session()
    tf.keras.backend.clear_session()
    np.random.seed(0)


def assert_survives_saving(model, folder):
    path = str(folder / "agent.zip")
    model.save(path)
    loaded = type(model).load(path)
    observations = np.random.uniform(-1, 1, (20, *model.observation_space.shape))
    np.testing.assert_array_equal(*(agent.predict(observations, deterministic=True)[0] for agent in (model, loaded)))
    return loaded


def test_ppo2_learns_cartpole(tmp_path):
    from stable_baselines import PPO2
    from stable_baselines.common import make_vec_env
    from stable_baselines.common.evaluation import evaluate_policy

    envs = make_vec_env("CartPole-v1", n_envs=8, seed=0)
    model = PPO2("MlpPolicy", envs, n_steps=32, nminibatches=1, noptepochs=10, learning_rate=1e-3, lam=0.8, gamma=0.98,
                 ent_coef=0, seed=0, n_cpu_tf_sess=1, tensorboard_log=str(tmp_path)).learn(20000)
    env = gym.make("CartPole-v1")
    env.seed(0)
    # A random policy lasts 22 steps. How far training gets depends on rounding.
    assert evaluate_policy(assert_survives_saving(model, tmp_path), env, n_eval_episodes=5)[0] > 70


@pytest.mark.parametrize(("algorithm", "env_id"), [("DQN", "CartPole-v1"), ("SAC", "Pendulum-v0")])
def test_off_policy_agents_train_save_and_load(algorithm, env_id, tmp_path):
    import stable_baselines

    model = getattr(stable_baselines, algorithm)("MlpPolicy", env_id, learning_starts=100, seed=0)
    before = model.get_parameters()
    after = model.learn(200).get_parameters()
    weights = next(name for name in before if before[name].ndim == 2)
    assert np.isfinite(after[weights]).all() and not np.array_equal(before[weights], after[weights])
    assert_survives_saving(model, tmp_path)


def test_keras_rl_trains_dqn(tmp_path):
    from keras.layers import Dense, Flatten
    from keras.models import Sequential
    from keras.optimizers import Adam
    from rl.agents.dqn import DQNAgent
    from rl.memory import SequentialMemory

    env = gym.make("CartPole-v0")
    env.seed(0)
    model = Sequential([Flatten(input_shape=(1, 4)), Dense(16, activation="relu"), Dense(2)])
    agent = DQNAgent(model, nb_actions=2, memory=SequentialMemory(1000, window_length=1), nb_steps_warmup=40,
                     target_model_update=0.1, enable_dueling_network=True)
    agent.compile(Adam(lr=0.01), metrics=["mae"])
    agent.fit(env, nb_steps=200, verbose=2)
    # Every step earns 1, so the values climb from about 0.
    assert agent.compute_q_values([np.zeros(4)]).max() > 2
    agent.save_weights(str(tmp_path / "dqn.h5f"))
    agent.load_weights(str(tmp_path / "dqn.h5f"))
    assert len(agent.test(env, nb_episodes=1, visualize=False).history["episode_reward"]) == 1


def test_keras_rl_trains_ddpg():
    from keras.layers import Concatenate, Dense, Flatten, Input
    from keras.models import Model, Sequential
    from rl.agents import DDPGAgent
    from rl.memory import SequentialMemory

    actor = Sequential([Flatten(input_shape=(1, 3)), Dense(1)])
    action, observation = Input((1,)), Input((1, 3))
    critic = Model([action, observation], Dense(1)(Concatenate()([action, Flatten()(observation)])))
    agent = DDPGAgent(1, actor, critic, action, SequentialMemory(100, window_length=1), nb_steps_warmup_critic=35,
                      nb_steps_warmup_actor=35)
    agent.compile("adam", metrics=["mae"])
    before = actor.get_weights()[0]
    agent.fit(gym.make("Pendulum-v0"), nb_steps=50, verbose=1)
    assert not np.array_equal(before, actor.get_weights()[0])


def test_tflearn_trains_saves_and_loads(tmp_path):
    import tflearn

    x = np.random.uniform(-1, 1, (200, 2))
    y = np.eye(2)[(x.sum(1) > 0).astype(int)]
    net = tflearn.dropout(tflearn.fully_connected(tflearn.input_data([None, 2]), 8, "relu", regularizer="L2"), 0.9)
    net = tflearn.fully_connected(tflearn.batch_normalization(net), 2, "softmax")
    model = tflearn.DNN(tflearn.regression(net, learning_rate=0.05), tensorboard_dir=str(tmp_path))
    model.fit(x, y, n_epoch=10, show_metric=True, validation_set=0.1)
    model.save(str(tmp_path / "model"))
    model.load(str(tmp_path / "model"))
    assert model.evaluate(x, y)[0] > 0.9


def test_a_keras_function_takes_a_list_as_one_input():
    from keras import backend

    actions, advantages = backend.placeholder((None, 2)), backend.placeholder((None,))
    weighted = backend.function([actions, advantages], [backend.sum(actions, axis=1) * advantages])
    assert weighted([[np.array([1, 2]), np.array([3, 4])], [10, np.array([100])]])[0].tolist() == [30, 700]
