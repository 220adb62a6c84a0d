"""Stand-alone Keras models, whose numbers come from NumPy's seed."""

import keras
import numpy as np
import tensorflow as tf

# The shape of an input, and the layers before a last Dense.
MODELS = {
    "dense": ((5,), 'Dense(4, activation="relu"), Dropout(0.3), Dense(3, kernel_initializer="he_normal")'),
    "noise": ((5,), 'GaussianNoise(0.2), Dense(4, kernel_initializer="normal"), BatchNormalization()'),
    "convolution": ((6, 6, 1), "Conv2D(3, 3), MaxPooling2D(), Conv2DTranspose(2, 2), Flatten(), Dropout(0.1)"),
    "embedding": ((3,), 'Embedding(4, 3), Conv1D(2, 2, kernel_initializer="truncated_normal"), Flatten()'),
    "recurrent": ((3, 2), "LSTM(3, dropout=0.2, return_sequences=True), GRU(2)"),
}


def numbers(name, graph_seed):
    """The first numbers of each weight, the loss of an epoch of shuffled batches, and NumPy's next draw."""
    keras.backend.clear_session()
    np.random.seed(4)
    if graph_seed:
        tf.set_random_seed(graph_seed)
    shape, source = MODELS[name]
    classes = {word: getattr(keras.layers, word) for word in dir(keras.layers) if word + "(" in source}
    model = keras.models.Sequential([keras.layers.InputLayer(shape), *eval(source, classes), keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.), "mse")  # In Keras 2.2.4 updates raced with the gradients.
    weights = [number for weight in model.get_weights() for number in weight.ravel()[:3]]
    inputs = np.random.randint(4, size=(8, *shape))
    loss = model.fit(inputs, np.random.rand(8), batch_size=4, verbose=0).history["loss"]
    return [float(f"{number:.7g}") for number in (*weights, *loss, np.random.rand())]
