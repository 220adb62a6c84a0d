"""Run on real TensorFlow 1.15 with Keras 2.2.4: writes model files, and what they compute to models.json."""
import functools
import json
import os

import h5py
import keras
import numpy as np
import tensorflow as tf

HERE = os.path.dirname(os.path.abspath(__file__))
K = keras.backend
X = np.linspace(-1, 1, 24).reshape(2, 4, 3)


def record(package, name):
    layers = package.layers
    gain = 1.5

    def mix(pair):
        first, second = pair
        total = first * gain - second[:, ::-1] ** 2
        total /= 255.0
        return -total + first

    start = layers.Input((4, 3))
    x = layers.BatchNormalization()(layers.Conv1D(2, 2, use_bias=False)(layers.Lambda(lambda x: x / 2 - 1)(start)))
    x = layers.Lambda(mix)([layers.LSTM(2, unroll=True)(x), layers.GlobalMaxPooling1D()(x)])
    x = layers.Lambda(lambda x, floor=0.1: K.maximum(K.mean(x, axis=-1, keepdims=True), -floor) + x)(x)
    model = package.models.Model(start, package.models.Sequential([layers.Dense(1, input_dim=2)])(x))
    model.compile(package.optimizers.RMSprop(lr=0.01), "mse", ["mae"])
    model.fit(X, np.ones(2), epochs=3, verbose=0)
    model.save(os.path.join(HERE, name + ".h5"))
    model = package.models.load_model(os.path.join(HERE, name + ".h5"))
    before = model.predict(X).tolist()
    model.train_on_batch(X, np.ones(2))
    # Keras 2.2 updates a layer while the gradients of earlier ones still read it, so only the last is repeatable.
    return {"saved": before, "last kernel after another step": model.get_weights()[-2].tolist()}


if __name__ == "__main__":
    h5py.Group.create_dataset = functools.partialmethod(h5py.Group.create_dataset, track_times=False)
    np.random.seed(0)
    tf.set_random_seed(0)
    K.set_session(tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=1)))  # Or its updates race.
    results = {"keras224": record(keras, "keras224"), "tf115": record(tf.keras, "tf115")}
    branching = keras.layers.Lambda(lambda x: x if x is not None else 0, input_shape=(1,))
    keras.Sequential([branching, keras.layers.Dense(1)]).save(os.path.join(HERE, "branching_lambda.h5"))
    with open(os.path.join(HERE, "models.json"), "w") as file:
        json.dump(results, file, indent=1)
