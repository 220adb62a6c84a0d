"""Programs that add ops after a first run, and must give no finding."""

import threading

import numpy as np
import tensorflow.compat.v1 as tf
from common import DATA, STEPS, keras, keras_model, small_model

import graphrt

K = keras.backend


def layers_built_in_a_loop():
    hidden = x = tf.placeholder(tf.float32, [None, 4])
    for _ in range(30):
        hidden = tf.layers.dense(hidden, 4)
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    sess.run(hidden, {x: DATA})


def each_layer_initialized_as_it_is_built():
    sess = tf.Session()
    for _ in range(30):
        sess.run(tf.Variable(tf.ones([4])).initializer)


def late_saver():
    sess, x, y = small_model()
    sess.run(y, {x: DATA})
    saver = tf.train.Saver()
    for step in range(STEPS):
        sess.run(y, {x: DATA})
        saver.restore(sess, saver.save(sess, "./late", step))


def late_optimizer_and_initializer():
    sess, x, y = small_model()
    sess.run(y, {x: DATA})
    optimizer = tf.train.AdamOptimizer()
    train = optimizer.minimize(y)
    sess.run(tf.variables_initializer(optimizer.variables()))
    for _ in range(STEPS):
        sess.run(train, {x: DATA})


def accuracy_built_after_training():
    sess, x, y = small_model()
    for _ in range(STEPS):
        sess.run(y, {x: DATA})
    for _ in ("train", "validation", "test"):
        sess.run(tf.reduce_mean(tf.cast(y > 0, tf.float32)), {x: DATA})


def op_built_on_first_use():
    sess, x, y = small_model()
    best = None
    for _ in range(STEPS):
        sess.run(y, {x: DATA})
        best = tf.argmax(y, 1) if best is None else best
        sess.run(best, {x: DATA})


def small_cache_filled_lazily():
    sess, x, y = small_model()
    tiled, targets = {}, {}
    for step in range(60):
        size = 1 + step % 6
        if size not in tiled:
            tiled[size] = tf.tile(y, [size, 1])
        sess.run(tiled[size], {x: DATA})
        if size not in targets:
            targets[size] = tf.group(y)
        sess.run(targets[size], {x: DATA})


def one_helper_called_from_many_places():
    sess, x, y = small_model()

    def mean(tensor):
        return sess.run(tf.reduce_mean(tensor), {x: DATA})

    mean(y)
    mean(y + 1)
    mean(y + 2)
    mean(y + 3)
    mean(y + 4)
    mean(y + 5)


def weights_loaded_once_one_by_one():
    variables = [tf.Variable(tf.zeros([4])) for _ in range(30)]
    sess = tf.Session()
    for variable in variables:
        sess.run(variable.assign(np.ones(4)))


def norm_of_each_variable_printed_once():
    variables = [tf.Variable(tf.ones([4]), use_resource=True) for _ in range(STEPS)]
    sess, _, _ = small_model()
    for variable in variables:
        sess.run(tf.norm(variable))


def variable_load_per_step():
    rate = tf.Variable(0.1)
    sess, x, y = small_model()
    for step in range(STEPS):
        rate.load(0.9**step, sess)
        sess.run(y, {x: DATA})


def keras_builds_its_functions_lazily():
    model = keras_model()
    model.compile("adam", "mse", metrics=["mae"])
    schedule = keras.callbacks.LearningRateScheduler(lambda epoch: 0.9**epoch)
    for _ in range(6):
        model.fit(DATA, DATA, epochs=2, validation_data=(DATA, DATA), callbacks=[schedule], verbose=0)
        model.train_on_batch(DATA, DATA)
        model.predict(DATA)
        model.evaluate(DATA, DATA, verbose=0)


def keras_target_network():
    online, target = keras_model(8), keras_model(8)
    for _ in range(STEPS):
        online.predict(DATA)
        for old, new in zip(target.layers, online.layers, strict=True):
            old.set_weights(new.get_weights())


def keras_output_of_each_layer():
    model = keras_model(STEPS)
    for layer in model.layers[1:]:
        K.function([model.input], [layer.output])([DATA])


def five_keras_models_in_one_graph():
    for _ in range(5):
        model = keras_model()
        model.compile("sgd", "mse")
        model.fit(DATA, DATA, verbose=0)
        model.predict(DATA)


def ten_folds_in_one_graph():
    for _ in range(10):
        sess, x, y = small_model()
        train = tf.train.GradientDescentOptimizer(0.1).minimize(y)
        for _ in range(20):
            sess.run(train, {x: DATA})
        sess.run(tf.reduce_mean(y), {x: DATA})


def search_with_a_new_graph_for_each_model():
    for _ in range(30):
        tf.reset_default_graph()
        sess, x, y = small_model()
        for _ in range(20):
            sess.run(y, {x: DATA})
        sess.close()


def pool_of_workers_with_a_session_each():
    workers = []
    for _ in range(16):
        with tf.Graph().as_default():
            workers.append(small_model())
    for sess, x, y in workers * 3:
        sess.run(y, {x: DATA})


def thread_builds_its_graph_while_another_runs():
    sess, x, y = small_model()
    turn = threading.Barrier(2, timeout=60)

    def build():
        with tf.Graph().as_default():
            for _ in range(STEPS):
                tf.zeros([2])
                turn.wait()
                turn.wait()

    builder = threading.Thread(target=build)
    builder.start()
    for _ in range(STEPS):
        turn.wait()
        sess.run(y, {x: DATA})
        turn.wait()
    builder.join()


def iterator_restarted_per_epoch():
    iterator = tf.data.make_initializable_iterator(tf.data.Dataset.range(3).map(lambda value: value + 1))
    batch, sess = iterator.get_next(), tf.Session()
    for _ in range(STEPS):
        sess.run(iterator.initializer)
        sess.run(batch)


def monitored_session():
    step = tf.assign_add(tf.train.get_or_create_global_step(), 1)
    with tf.train.MonitoredTrainingSession(checkpoint_dir="monitored", save_checkpoint_steps=2) as sess:
        for _ in range(STEPS):
            sess.run(step)


def growth_on_purpose():
    sess, x, y = small_model()
    for _ in range(STEPS):
        with graphrt.allow_growth():
            tf.Session().close()
            best = tf.argmax(y, 1)
        sess.run(best, {x: DATA})


def eager_function_with_a_few_shapes():
    total = tf.function(lambda values: tf.reduce_sum(values), autograph=False)
    for step in range(100):
        total(tf.ones([step % 3]))


def eager_function_with_a_signature():
    total = tf.function(lambda values: tf.reduce_sum(values), [tf.TensorSpec([None])], autograph=False)
    for step in range(STEPS):
        total(tf.ones([step]))


def eager_keras_predict_per_step():
    model = keras_model()
    for _ in range(9):
        model.predict(DATA, verbose=0)


def eager_ensemble():
    models = [keras_model() for _ in range(STEPS)]
    for model in models:
        model(DATA)
