"""Writes what tf.keras 1.15 gives for each of its layers, losses, metrics, optimizers and image tools."""

import functools
import json
import os

import numpy as np
from tensorflow import keras

ANSWERS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "tf_keras.json")

# The shape of one sample: expressions.
LAYERS = {
    (4,): """
        Dense(2,'selu',activity_regularizer='l2',kernel_constraint='max_norm') Activation('hard_sigmoid') Softmax()
        LeakyReLU() PReLU() ELU() ThresholdedReLU(0.2) ReLU(0.5,0.1,0.1) Dropout(0.0) RepeatVector(2) Reshape((2,2))
        ActivityRegularization(0.1,0.2) BatchNormalization() BatchNormalization(renorm=True) LayerNormalization()
        GaussianNoise(0.0) GaussianDropout(0.0) AlphaDropout(0.0) Dense(2,kernel_regularizer=keras.regularizers.l1_l2())
    """,
    (5, 2): """
        Conv1D(2,2,padding='causal',dilation_rate=2) SeparableConv1D(2,2) LocallyConnected1D(2,2) MaxPool1D()
        AvgPool1D(padding='same') GlobalMaxPool1D() GlobalAvgPool1D() UpSampling1D() ZeroPadding1D() Cropping1D()
        SimpleRNN(2) GRU(2) GRU(2,reset_after=True) LSTM(2,go_backwards=True) Bidirectional(LSTM(2)) Permute((2,1))
        RNN([LSTMCell(2),GRUCell(2)]) TimeDistributed(Dense(2)) Masking() Flatten() SpatialDropout1D(0.0)
    """,
    (4, 4, 2): """
        Conv2D(2,2,2,'same') Conv2DTranspose(1,2,2) DepthwiseConv2D(2) SeparableConv2D(2,2) LocallyConnected2D(1,2)
        MaxPool2D() AvgPool2D(3,2,'same') GlobalMaxPool2D() GlobalAvgPool2D() UpSampling2D() ZeroPadding2D()
        UpSampling2D(interpolation='bilinear') Cropping2D(1) BatchNormalization() SpatialDropout2D(0.0)
        LayerNormalization([1,2,3]) Flatten('channels_first')
    """,
    (2, 3, 3, 2): """
        Conv3D(1,2) Conv3DTranspose(1,2) MaxPool3D() AvgPool3D() GlobalMaxPool3D() GlobalAvgPool3D() UpSampling3D()
        ZeroPadding3D() Cropping3D((0,1,1)) ConvLSTM2D(1,2) BatchNormalization() SpatialDropout3D(0.0)
    """,
}
JOINING = """
    Add() Subtract() Multiply() Average() Maximum() Minimum() Concatenate() Dot(2,normalize=True) Attention(True)
    Attention(causal=True) AdditiveAttention()
"""
LOSSES = """
    BinaryCrossentropy(label_smoothing=0.1) BinaryCrossentropy(True) CategoricalCrossentropy(label_smoothing=0.1)
    CategoricalCrossentropy(True) CategoricalHinge() CosineSimilarity() Hinge() Huber(0.2) KLDivergence() LogCosh()
    MeanAbsoluteError() MeanAbsolutePercentageError() MeanSquaredError('sum') MeanSquaredLogarithmicError() Poisson()
    SquaredHinge()
"""
METRICS = """
    AUC(5) AUC(5,'PR') Accuracy() BinaryAccuracy() BinaryCrossentropy() CategoricalAccuracy() CategoricalCrossentropy()
    CosineSimilarity() FalseNegatives() Hinge() KLDivergence() LogCoshError() MeanAbsoluteError() MeanIoU(2) Poisson()
    Precision() Recall(top_k=1) RootMeanSquaredError() SensitivityAtSpecificity(0.5,9) SpecificityAtSensitivity(0.5,9)
    TopKCategoricalAccuracy(2) TruePositives()
"""
OPTIMIZERS = """
    SGD(0.1,0.9,True,decay=0.1) SGD(1.,clipnorm=0.1) SGD(1.,clipvalue=0.1) Adam(0.1,amsgrad=True) Adamax(0.1) Nadam(0.1)
    RMSprop(0.1,momentum=0.5,centered=True) RMSprop(lr=0.1) Adagrad(0.1) Adadelta(1.) Ftrl(0.1)
"""
# Called by hand, on a vector v, a column c, a matrix m and a batch of matrices b.
CALLS = """
    losses.Huber(0.2,'sum')(m,m*m) losses.Huber(0.2,'none')(b,b*b) losses.MeanSquaredError()(v,c*c)
    losses.MeanAbsoluteError('none')(c,v*v) losses.MeanSquaredError()(b,b*b,v) losses.Hinge('sum')(m,m*m,c)
    losses.mape(m*0,m) losses.kld(m,m*m) losses.cosine_similarity(b,b*b,1) losses.logcosh(m,m*9)
    losses.categorical_crossentropy(b*b,K.abs(b),label_smoothing=0.2) metrics.binary_accuracy(K.round(m),m)
    metrics.top_k_categorical_accuracy(m,-m*m,2) activations.softmax(m,0) activations.softmax(b,1) activations.selu(m)
    K.batch_dot(b,b,2) K.batch_dot(b[:,None],b[:,None],3) K.batch_dot(m,b,1) K.softmax(v) K.sqrt(m) K.clip(m,0.5,0.1)
    K.categorical_crossentropy(c,K.abs(m)) K.relu(m,0.1,0.5,0.2) K.std(b,[1,2]) K.repeat_elements(m,2,1)
    K.ctc_decode(K.softmax(b),[4,3,2])[0][0]
"""


def numbers(*shape):
    return np.random.RandomState(sum(shape)).uniform(-1, 1, shape).astype(np.float32)


def made(expression, module=keras.layers):
    return eval(expression, {"keras": keras, **{name: getattr(module, name) for name in dir(module)}})


def filled(model):
    model.set_weights([np.abs(numbers(*w.shape)) if w.ndim < 2 else numbers(*w.shape) for w in model.get_weights()])
    return model


def digest(array):
    return [np.shape(array), np.sum(array * np.cos(np.arange(np.size(array))).reshape(np.shape(array)))]


def around(expression, shape):
    source = keras.Input(shape)
    scaled = keras.layers.Dense(shape[-1])(source)
    is_joining = expression in JOINING.split()
    model = filled(keras.Model(source, made(expression)([source, scaled] if is_joining else scaled)))
    model.compile("sgd", "mse")
    return model


def layer(expression, shape):
    model, x = around(expression, shape), numbers(3, *shape)
    before = model.predict(x)
    loss = model.train_on_batch(x, numbers(*before.shape))
    return digest(before), loss, digest(model.predict(x)), json.loads(model.to_json())["config"]["layers"][-1]


def trained(activation, loss, metrics=(), optimizer="sgd", scale=1):
    model = filled(keras.Sequential([keras.layers.Dense(3, activation, input_shape=(2,))]))
    model.compile(optimizer, loss, list(metrics))
    x, labels = scale * numbers(5, 2), np.array([0, 2, 1, 1, 0])
    y = labels if "sparse" in str(loss) else np.eye(3)[labels]
    scores = [model.train_on_batch(x, y, sample_weight=weights) for weights in (None, np.arange(5.0), None)]
    configs = [one.get_config() for one in (loss, *metrics, optimizer) if not isinstance(one, str)]
    return scores, digest(model.get_weights()[0]), model.metrics_names, configs


def masked(loss, temporal):
    model = filled(keras.Sequential([
        keras.layers.Embedding(4, 2, mask_zero=True), keras.layers.GRU(2, return_sequences=True),
        keras.layers.Dense(3, "softmax"),
    ]))
    mode = "temporal" if temporal else None
    model.compile("sgd", loss, ["acc", "mae"], weighted_metrics=["mse"], sample_weight_mode=mode)
    x = np.array([[1, 2, 0, 0], [3, 0, 0, 0], [0, 0, 0, 0]])
    y = x[..., None] % 3 if "sparse" in loss else np.eye(3)[x % 3]
    weights = np.abs(numbers(3, 4)) if temporal else None
    scores = [model.train_on_batch(x, y, weights), model.test_on_batch(x[2:], y[2:])]
    by_hand = keras.losses.MeanSquaredError()(np.eye(3, dtype="f")[x % 3], model.output)
    return scores, digest(model.get_weights()[0]), keras.backend.get_session().run(by_hand, {model.input: x})


def called(expression):
    shapes = {"v": (3,), "c": (3, 1), "m": (3, 4), "b": (3, 4, 5)}
    tensors = {name: keras.backend.constant(numbers(*shape)) for name, shape in shapes.items()}
    modules = {name: getattr(keras, name) for name in ("activations", "losses", "metrics")}
    return digest(keras.backend.eval(eval(expression, {"K": keras.backend, **modules, **tensors})))


def fitted(**options):
    model = filled(keras.Sequential([keras.layers.Dense(3, "softmax", input_shape=(2,))]))
    model.compile("sgd", "categorical_crossentropy", ["accuracy", "categorical_crossentropy"])
    np.random.seed(0)
    return model.fit(numbers(11, 2), np.eye(3)[np.arange(11) % 3], 4, 3, 0, **options).history


def wide_and_deep():
    linear = keras.experimental.LinearModel()
    model = keras.experimental.WideDeepModel(linear, keras.Sequential([keras.layers.Dense(1)]))
    model.compile(["sgd", "adagrad"], "mse")
    x, y = numbers(5, 2), numbers(5, 1)
    model.predict(x)
    return filled(model).predict(x), [model.train_on_batch(x, y) for _ in range(3)], linear.get_config()


def augmented(**options):
    generator = keras.preprocessing.image.ImageDataGenerator(**options)
    images = 255 * np.abs(numbers(3, 6, 8, 3))
    generator.fit(images)
    return digest(next(generator.flow(images, seed=1)) / 255)


def tokenized():
    tokenizer = keras.preprocessing.text.Tokenizer(4, oov_token="?")
    tokenizer.fit_on_texts(["a b, b c", "c d b"])
    rows = tokenizer.texts_to_sequences(["b e a", "c"])
    return keras.preprocessing.sequence.pad_sequences(rows), tokenizer.texts_to_matrix(["b c"], "tfidf")


def probes():
    part, found = functools.partial, {}
    for shape, expressions in [*LAYERS.items(), ((5, 2), JOINING)]:
        found.update({f"{one} on {len(shape) + 1}-D": part(layer, one, shape) for one in expressions.split()})
    for one in LOSSES.split():
        found[f"loss {one}"] = lambda one=one: trained("sigmoid", made(one, keras.losses))
    found.update({one: part(called, one) for one in CALLS.split()})
    for one in METRICS.split():
        found[f"metric {one}"] = lambda one=one: trained("sigmoid", "mse", [made(one, keras.metrics)])
    for one in OPTIMIZERS.split():
        found[f"optimizer {one}"] = lambda one=one: trained("tanh", "mse", optimizer=made(one, keras.optimizers))
    for loss in ("binary_crossentropy", "categorical_crossentropy", "sparse_categorical_crossentropy"):
        for activation in ("sigmoid", "softmax"):
            found[f"{loss} after {activation}"] = part(trained, activation, loss, [loss], scale=40)
        found[f"masked {loss}"] = part(masked, loss, loss.startswith("c"))
    found["class weights"] = part(fitted, class_weight={0: 1, 1: 3, 2: 0.5}, validation_split=0.3)
    found["early stopping"] = lambda: fitted(callbacks=[
        keras.callbacks.EarlyStopping("loss", min_delta=1, patience=1),
        keras.callbacks.ReduceLROnPlateau("loss", patience=0, min_delta=1),
    ])
    for option in ("width_shift_range", "height_shift_range", "zoom_range", "shear_range", "rotation_range",
                   "channel_shift_range", "zca_whitening", "samplewise_std_normalization"):
        amount = 0.4 if "shift" in option or "zoom" in option else 30
        found[f"images with {option}"] = part(augmented, **{option: amount})
    found["images with brightness_range"] = part(augmented, brightness_range=(0.5, 1.5))
    found["wide and deep"] = wide_and_deep
    found["text"] = tokenized
    return found


def answer(probe):
    keras.backend.clear_session()
    return json.loads(json.dumps(probe(), default=lambda value: np.asarray(value).tolist()), parse_float=rounded)


def rounded(text):
    return float(f"{float(text):.6g}")


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(answer(probe), sort_keys=True)}" for name, probe in probes().items()]
    with open(ANSWERS, "w") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")
