"""Models saved under graphrt, loaded on the old stack.

    graphrt run going_back.py save FOLDER && OLD_PYTHON going_back.py load FOLDER
"""

import os
import sys

import keras
import numpy as np
import tensorflow as tf

X = np.linspace(-1, 1, 96).reshape(2, 4, 4, 3)


def scaled_by(factor):
    def scale(x, offset=1.0):
        if factor > 1:
            x = x * factor
        return sum([x / n for n in (1, 2)]) + offset

    return scale


def models(package):
    L = package.layers
    plain = package.models.Sequential([
        L.Conv2D(2, 2, input_shape=X.shape[1:], kernel_regularizer=package.regularizers.l2(0.1)),
        L.BatchNormalization(), L.GaussianNoise(0.1), L.GlobalAvgPool2D(), L.Dense(2, activation="softmax"),
    ])
    source = L.Input(X.shape[1:])
    halves = [L.Lambda(lambda x: x[:, :1]), L.Lambda(lambda x: x[:, 1:] * 2)]
    rows = L.Bidirectional(L.LSTM(1))(L.Reshape((4, 12))(L.Lambda(scaled_by(3))(source)))
    joined = L.Add()([plain(source), L.Concatenate()([half(rows) for half in halves])])
    if package is tf.keras:
        joined = tf.matmul(joined, np.float32([[1, 2], [3, 4]]))
    both = package.models.Model(source, joined)
    plain.compile("adam", "categorical_crossentropy", ["accuracy"])
    both.compile("rmsprop", tf.keras.losses.Huber() if package is tf.keras else "mse")
    return plain, both


def main(action, folder):
    for name, package in (("keras", keras), ("tf.keras", tf.keras)):
        paths = [os.path.join(folder, f"{name}-{index}") for index in range(2)]
        if action == "save":
            for path, model in zip(paths, models(package)):  # noqa: B905 (this also runs on Python 3.7)
                model.train_on_batch(X, np.eye(2))
                model.save(path + ".h5")
                model.save_weights(path + "-weights.h5")
                np.save(path, model.predict(X))
            continue
        for path in paths:
            model = package.models.load_model(path + ".h5")
            np.testing.assert_allclose(model.predict(X), np.load(path + ".npy"), atol=1e-5)
            assert any(state.any() for state in model.optimizer.get_weights())
            model.load_weights(path + "-weights.h5")
            package.models.model_from_json(model.to_json())
            print(os.path.basename(path), "loads")


if __name__ == "__main__":
    main(*sys.argv[1:])
