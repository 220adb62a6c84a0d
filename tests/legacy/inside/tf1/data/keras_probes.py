"""Small programs whose results record_probes.py takes from real Keras 2.2.4 and tf.keras 1.15.

Each is called with the package: `keras` or `tf.keras`.
"""
import copy
import importlib
import json
import os
import pickle
import tempfile
import threading

import numpy as np
import tensorflow as tf

BOTH, STANDALONE = [], []


def both(probe):
    BOTH.append(probe)
    return probe


def standalone(probe):
    STANDALONE.append(probe)
    return probe


def numbers(*shape):
    return np.random.RandomState(sum(shape)).uniform(-1, 1, shape).astype(np.float32)


def fill(model):
    model.set_weights(
        [np.abs(numbers(*w.shape)) if i % 2 else numbers(*w.shape) for i, w in enumerate(model.get_weights())]
    )
    return model


def classifier(keras, optimizer="sgd", metrics=("accuracy",)):
    model = keras.models.Sequential()
    model.add(keras.layers.Dense(4, activation="tanh", input_dim=3))
    model.add(keras.layers.Dense(2, activation="softmax"))
    fill(model).compile(optimizer, "categorical_crossentropy", list(metrics))
    return model


X, Y = numbers(8, 3), np.eye(2)[[0, 1, 1, 0, 1, 0, 0, 0]]


def well_under_way(keras, optimizer):
    """Keras 2.2 reads its step counter while raising it, so the first steps depend on which thread wins."""
    keras.backend.set_value(optimizer.iterations, 100000)
    return optimizer


@both
def fitting(keras):
    model = classifier(keras, metrics=["accuracy", "mae"])
    history = model.fit(X, Y, 4, 2, verbose=0, shuffle=False, validation_data=(X, Y)).history
    return (
        history,
        model.metrics_names,
        model.evaluate(X, Y, verbose=0),
        model.predict_classes(X),
        model.predict_proba(X),
    )


@both
def optimizers_by_name(keras):
    results = {}
    for name in ["sgd", "rmsprop", "adagrad", "adadelta", "adam", "adamax", "nadam"]:
        keras.backend.clear_session()
        model = classifier(keras, name, ())
        well_under_way(keras, model.optimizer)
        model.train_on_batch(X, Y)
        results[name] = keras.backend.get_value(model.optimizer.lr), model.train_on_batch(X, Y)
    return results


@both
def optimizer_arguments(keras):
    optimizer = keras.optimizers.SGD(lr=0.5, decay=1e-5, momentum=0.9, nesterov=True, clipvalue=0.1)
    model = fill(keras.models.Sequential([keras.layers.Dense(2, input_dim=3)]))
    model.compile(well_under_way(keras, optimizer), "mse")
    schedule = keras.callbacks.LearningRateScheduler(lambda epoch: 0.5 / (1 + epoch))
    return model.fit(X, Y, epochs=3, verbose=0, shuffle=False, callbacks=[schedule]).history["loss"]


@both
def generators(keras):
    def batches():
        while True:
            yield X, Y

    model = classifier(keras)
    history = model.fit_generator(batches(), 2, 2, verbose=0, validation_data=batches(), validation_steps=1).history
    return history["val_loss"], model.evaluate_generator(batches(), 1), model.predict_generator(batches(), 1)


@both
def names_and_values_of_layers(keras):
    layers = keras.layers
    start = layers.Input((4, 6, 2))
    x = layers.BatchNormalization()(layers.Conv2D(2, 3, padding="same")(start))
    x = layers.Conv2DTranspose(1, 2, strides=2)(layers.MaxPooling2D()(layers.SeparableConv2D(2, 1)(x)))
    x = layers.Reshape((4, 6))(layers.PReLU()(x))
    x = layers.TimeDistributed(layers.Dense(3))(layers.Bidirectional(layers.GRU(2, return_sequences=True))(x))
    x = layers.concatenate([layers.LSTM(2)(x), layers.SimpleRNN(2)(x), layers.RNN(layers.LSTMCell(2))(x)])
    model = fill(keras.models.Model(start, layers.Dropout(0.5)(layers.add([x, x]))))
    names = model.name, type(model).__name__, [layer.name for layer in model.layers], [w.name for w in model.weights]
    return names, model.output_shape, model.predict(numbers(2, 4, 6, 2))


@both
def losses_and_metrics(keras):
    backend, results = keras.backend, {}
    wanted, got = backend.constant(Y), backend.constant(np.abs(numbers(8, 2)))
    for name in [
        "mse",
        "mae",
        "mape",
        "msle",
        "hinge",
        "squared_hinge",
        "categorical_hinge",
        "logcosh",
        "categorical_crossentropy",
        "binary_crossentropy",
        "kld",
        "kullback_leibler_divergence",
        "poisson",
        "cosine_proximity",
    ]:
        results[name] = backend.eval(keras.losses.get(name)(wanted, got))
    for name in ["binary_accuracy", "categorical_accuracy", "cosine_proximity", "logcosh"]:
        results["metric " + name] = backend.eval(keras.metrics.get(name)(wanted, got))
    results["cosine"] = backend.eval(keras.losses.cosine(wanted, got))
    results["top k"] = backend.eval(keras.metrics.top_k_categorical_accuracy(wanted, got, 1))
    return results


@both
def losses_by_name_in_compile(keras):
    results = []
    for name in ["cosine_proximity", "logcosh"]:
        model = classifier(keras)
        model.compile("sgd", name, [name])
        results += [model.evaluate(X, Y, verbose=0), model.metrics_names]
    return results


@both
def activations_and_backend(keras):
    backend = keras.backend
    x, cube = backend.constant(numbers(2, 3) * 4), backend.constant(numbers(2, 3, 4))
    results = [
        keras.activations.get(name)(x) for name in ["elu", "selu", "hard_sigmoid", "softplus", "softsign", "softmax"]
    ]
    results += [backend.std(x, 1), backend.l2_normalize(x), backend.clip(x, 0, None), backend.repeat_elements(x, 2, 1)]
    results += [backend.batch_dot(x, x, 1), backend.batch_dot(x, cube, 1), backend.batch_dot(cube, cube, (2, 2))]
    results += [backend.batch_dot(cube, backend.constant(numbers(2, 3, 5, 4)), [2, 3]), backend.dot(x, cube)]
    return [backend.eval(result) for result in results]


@both
def saving_under_any_name(keras):
    # One layer, since Keras 2.2.4 may update a second one while the first one's gradient still reads it.
    model, results = keras.models.Sequential([keras.layers.Dense(2, activation="softmax", input_dim=3)]), []
    fill(model).compile(keras.optimizers.RMSprop(0.1), "categorical_crossentropy")
    model.train_on_batch(X, Y)
    with tempfile.TemporaryDirectory() as folder:
        for name in ["model.keras", "model.weights.h5", "model"]:
            path = os.path.join(folder, name)
            model.save(path)
            with open(path, "rb") as file:
                results.append(file.read(4)[1:].decode())
        loaded = keras.models.load_model(path)
        model.save_weights(path + ".weights.h5")
        loaded.load_weights(path + ".weights.h5")
    loaded.train_on_batch(X, Y)
    return results, loaded.predict(X), isinstance(loaded.layers[0], keras.layers.Dense), type(loaded).__name__


@both
def copies_from_text(keras):
    model = classifier(keras)
    copies = [keras.models.model_from_json(model.to_json()), keras.models.clone_model(model)]
    copies += [keras.models.Sequential.from_config(model.get_config())]
    return [(fill(other).predict(X), [layer.name for layer in other.layers]) for other in copies]


@both
def frozen_discriminator(keras):
    critic = classifier(keras)
    critic.trainable = False
    start = keras.layers.Input((3,))
    maker = fill(keras.models.Sequential([keras.layers.Dense(3, input_dim=3)]))
    chain = keras.models.Model(start, critic(maker(start)))
    chain.compile("sgd", "mse")
    return [(critic.train_on_batch(X, Y), chain.train_on_batch(X, Y)) for _ in range(2)]


@both
def added_loss(keras):
    start = keras.layers.Input((3,))
    mean = keras.layers.Dense(3, kernel_regularizer=keras.regularizers.l2(l=0.1), activity_regularizer="l1")(start)
    model = fill(keras.models.Model(start, mean))
    model.add_loss(keras.backend.mean(keras.backend.square(mean - start)))
    model.compile("rmsprop")
    return model.evaluate(X, verbose=0)


@standalone
def metrics_of_a_whole_batch(keras):
    def peak(wanted, got):
        return keras.backend.max(got)

    model = classifier(keras, metrics=[peak, "kullback_leibler_divergence"])
    return model.evaluate(X, Y, batch_size=7, verbose=0), model.metrics_names


@both
def scikit_learn_wrapper(keras):
    root = "tensorflow.keras" if keras is tf.keras else "keras"
    wrappers = importlib.import_module(root + ".wrappers.scikit_learn")
    wrapped = wrappers.KerasClassifier(lambda optimizer: classifier(keras, optimizer), optimizer="sgd", verbose=0)
    labels = np.array(["no", "yes"])[Y.argmax(1)]
    wrapped.set_params(epochs=2).fit(X, labels, shuffle=False)
    return wrapped.predict(X), wrapped.predict_proba(X), wrapped.score(X, labels)


@both
def text_and_hdf5(keras):
    import h5py

    words = keras.preprocessing.text.Tokenizer(num_words=4)
    words.fit_on_texts(["b a a, c", "a b d"])
    with tempfile.TemporaryDirectory() as folder:
        with h5py.File(folder + "/data.h5", "w") as file:
            file["x"] = X
        rows = keras.utils.HDF5Matrix(folder + "/data.h5", "x", 2, 6, normalizer=abs)
        read = rows.shape, rows[1], rows[1:3], rows[[0, 2]], classifier(keras).predict(rows)
    return keras.preprocessing.sequence.pad_sequences(words.texts_to_sequences(["a c b", "d a"])), read


@standalone
def keras_1_arguments(keras):
    from keras.layers.convolutional import Convolution2D
    from keras.layers.core import Dense, Dropout, Reshape
    from keras.layers.recurrent import LSTM

    start = keras.layers.Input(batch_shape=(None, 6, 6, 1))
    x = Convolution2D(2, 3, 3, subsample=(2, 2), border_mode="same", init="he_normal", dim_ordering="tf")(start)
    x = LSTM(output_dim=3, inner_activation="sigmoid")(Reshape((9, 2))(Dropout(p=0.0)(x)))
    model = fill(keras.models.Model(input=start, output=Dense(output_dim=2, init="uniform", bias=False)(x)))
    model.compile(optimizer=keras.optimizers.sgd(0.1, 0.5), loss="mse")
    history = model.fit(numbers(8, 6, 6, 1), Y, nb_epoch=2, verbose=0, shuffle=False).history
    return json.loads(json.dumps(history)), model.output._keras_shape, model.uses_learning_phase


@standalone
def custom_layers(keras):
    from keras import backend
    from keras.engine.topology import Layer

    seen = []

    class Scale(Layer):
        def __init__(self, width, **kwargs):
            self.width = width
            super().__init__(**kwargs)

        def build(self, input_shape):
            seen.append(repr(input_shape))
            self.kernel = self.add_weight((input_shape[1], self.width), initializer="one", name="W")
            self.shift, self.fixed = backend.variable([1.0]), backend.variable([2.0])
            self.trainable_weights.append(self.shift)

        def call(self, x, mask=None):
            return tf.py_func(lambda x: np.tanh(x), [backend.dot(x, self.kernel) * self.fixed + self.shift], tf.float32)

        def compute_output_shape(self, input_shape):
            return input_shape[:1] + (self.width,)

    start = keras.layers.Input((3,))
    x = keras.layers.Dense(2)(Scale(4)(start))
    x = keras.layers.Lambda(lambda x: x + backend.variable(1.0), output_shape=(2,))(x)
    model = fill(keras.models.Model(start, x))
    shapes = [layer.compute_output_shape((None, 4)) for layer in model.layers[1:]]
    return seen, repr(shapes), len(model.trainable_weights), model.predict(X), model.layers[1].get_config()["name"]


@standalone
def hand_made_training(keras):
    backend, model = keras.backend, classifier(keras)
    wanted = backend.placeholder((None, 2))
    loss = -backend.sum(wanted * backend.log(model.output))
    updates = well_under_way(keras, keras.optimizers.Adam(lr=0.1)).get_updates(model.weights, [], loss)
    train = backend.function([model.input, wanted], [], updates)
    return (
        train([X, Y]),
        model.predict(X),
        backend.image_dim_ordering(),
        backend.tensorflow_backend._get_available_gpus(),
    )


@both
def moving_averages_of_batch_norm(keras):
    results = []
    for shape in [(3,), (2, 2, 3)]:
        model = keras.Sequential([keras.layers.BatchNormalization(input_shape=shape, momentum=0.9)])
        model.compile(keras.optimizers.SGD(lr=0.0), "mse")
        for size in [8, 5]:
            model.train_on_batch(numbers(size, *shape), numbers(size, *shape))
            model.predict(numbers(2, *shape))
        results.append(model.get_weights())
    return results


@both
def copies_of_a_functional_model(keras):
    start = keras.Input((3,))
    model = keras.Model(start, keras.layers.add([keras.layers.Dense(3)(start), start]))
    copies = keras.models.model_from_json(model.to_json()), keras.Model.from_config(model.get_config())
    return [fill(other).predict(X) for other in copies + (keras.models.clone_model(model),)]


@standalone
def other_variables_are_initialized(keras):
    variable = tf.Variable(3.0)
    return keras.backend.get_session().run(variable)


@standalone
def callbacks_see_the_validation_data(keras):
    seen = []
    watcher = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: seen.append(watcher.validation_data))
    model = classifier(keras)
    model.fit(X, Y, verbose=0, callbacks=[watcher], validation_split=0.3)
    model.fit(X, Y, verbose=0, callbacks=[watcher], validation_data=([X[:2]], Y[:2]))
    return seen


@standalone
def threads_share_the_session(keras):
    model, results = classifier(keras), []
    model._make_predict_function()
    worker = threading.Thread(target=lambda: results.append(model.predict(X)))
    worker.start()
    worker.join()
    return results


@standalone
def popping_a_layer(keras):
    start = keras.layers.Input((3,))
    model = keras.models.Model(start, keras.layers.Dense(2)(keras.layers.Dropout(0.1)(keras.layers.Dense(5)(start))))
    learns = model.uses_learning_phase
    model.layers.pop()
    return keras.models.Model(model.inputs, model.layers[-1].output).output_shape, learns


@standalone
def subclasses_of_model(keras):
    class Wired(keras.Model):
        def __init__(self):
            start = keras.Input((3,))
            super().__init__(inputs=start, outputs=keras.layers.Dense(2)(start))

    class Called(keras.Model):
        def __init__(self):
            super().__init__()
            self.dense = keras.layers.Dense(2, kernel_initializer="ones")

        def call(self, x):
            return self.dense(x)

    wired, called = fill(Wired()), Called()
    kinds = [isinstance(model, keras.Model) for model in (wired, called, classifier(keras), wired.layers[1])]
    return wired.predict(X), called.predict(X), kinds, wired.name


@standalone
def pickling_and_weight_files(keras):
    model = classifier(keras)
    with tempfile.TemporaryDirectory() as folder:
        model.save_weights(folder + "/weights.h5f")
        model.load_weights(folder + "/weights.h5f", True)
        files = os.listdir(folder)
    return files, pickle.loads(pickle.dumps(model)).predict(X), copy.deepcopy(model).predict(X)


@standalone
def applications(keras):
    from keras.applications.vgg16 import VGG16, preprocess_input

    base = VGG16(include_top=False, weights=None, input_shape=(32, 32, 3), pooling="avg")
    top = keras.layers.GlobalAveragePooling2D()
    kinds = isinstance(base.layers[1], keras.layers.Conv2D), isinstance(base, keras.Model)
    return base.layers[-1].name, top.name, kinds, preprocess_input(np.ones((1, 1, 1, 3)))


@standalone
def star_imports(keras):
    found = {}
    for module in ["layers", "models", "optimizers", "callbacks", "layers.core", "utils", "regularizers", "backend"]:
        exec(f"from keras.{module} import *", found)
    wanted = "K np Dense Input Model Adam Callback LeakyReLU Layer concatenate to_categorical l2 initializers epsilon"
    return [name for name in wanted.split() if name not in found], found["Dense"] is keras.layers.Dense
