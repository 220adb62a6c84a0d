"""Programs that leak. A comment `# found: KIND` marks each line that must be found, and no other may be."""

import threading

import numpy as np
import tensorflow.compat.v1 as tf
import tf_slim as slim
from common import DATA, STEPS, keras, keras_model, small_model

K = tf.keras.backend


def argmax_per_step():
    sess, x, y = small_model()
    for _ in range(STEPS):
        sess.run(tf.argmax(y, 1), {x: DATA})  # found: small-ops


def slice_per_step():
    sess, x, y = small_model()
    for step in range(STEPS):
        row = y[step % 8]  # found: small-ops
        sess.run(row, {x: DATA})


def softmax_of_a_result():
    sess, x, y = small_model()
    for _ in range(STEPS):
        logits = sess.run(y, {x: DATA})
        tf.nn.softmax(logits).eval(session=sess)  # found: small-ops


def keras_eval_per_step():
    rate = K.variable(1.0)
    for _ in range(STEPS):
        K.eval(rate * 2)  # found: small-ops


def chain_of_sums():
    total, sess = tf.constant(0.0), tf.Session()
    for _ in range(STEPS):
        total += 1  # found: small-ops
        sess.run(total)


def ops_that_are_never_run():
    sess, x, y = small_model()
    for _ in range(STEPS):
        tf.reduce_mean(y)  # found: small-ops
        sess.run(y, {x: DATA})


def ops_in_another_graph():
    with tf.Graph().as_default():
        sess, x, y = small_model()
    for _ in range(STEPS):
        tf.one_hot(1, 3)  # found: small-ops
        sess.run(y, {x: DATA})


def two_agents_with_a_graph_each():
    agents = []
    for _ in range(2):
        with tf.Graph().as_default():
            agents.append(small_model())
    for _ in range(STEPS):
        for sess, x, y in agents:
            sess.run(y * 2, {x: DATA})  # found: small-ops


def prepared_callable_between_ops():
    one = tf.constant(1.0)
    run = tf.Session().make_callable(one)
    for _ in range(STEPS):
        tf.square(one)  # found: small-ops
        run()


def loop_written_as_recursion():
    sess, x, y = small_model()

    def step(left):
        sess.run(tf.abs(y), {x: DATA})  # found: small-ops
        if left:
            step(left - 1)

    step(STEPS)


def thread_per_request():
    sess, x, y = small_model()

    def serve():
        sess.run(tf.nn.top_k(y), {x: DATA})  # found: small-ops

    for _ in range(STEPS):
        thread = threading.Thread(target=serve)
        thread.start()
        thread.join()


def learning_rate_per_epoch():
    rate = tf.Variable(0.1)
    sess, x, y = small_model()
    for epoch in range(6):
        sess.run(tf.assign(rate, 0.9**epoch))  # found: assign
        for _ in range(600):
            sess.run(y, {x: DATA})


def target_network_copy():
    online, target = ([tf.Variable(tf.ones([4, 4]), use_resource=True) for _ in range(3)] for _ in range(2))
    sess, x, y = small_model()
    for _ in range(STEPS):
        sess.run(y, {x: DATA})
        sess.run([old.assign(new) for old, new in zip(target, online, strict=True)])  # found: assign


def weight_setter():
    variables = [tf.Variable(tf.zeros([size, 40])) for size in range(1, 9)]
    sess = tf.Session()
    for _ in range(3):
        for variable in variables:
            setter = variable.assign(np.ones(variable.shape))  # found: assign
            sess.run(setter)


def keras_model_on_new_data():
    model = keras_model()
    for _ in range(STEPS):
        K.get_session().run(model(tf.constant(DATA)))  # found: model-call


def slim_layer_reused_on_new_data():
    def network(x):
        return slim.fully_connected(x, 2, scope="out", reuse=tf.AUTO_REUSE)  # found: model-call

    network(DATA)
    sess, _, _ = small_model()
    for _ in range(STEPS):
        sess.run(network(DATA))


def plain_function_on_new_data():
    weights = tf.Variable(tf.ones([4, 2]))
    sess, _, _ = small_model()
    for _ in range(STEPS):
        sess.run(tf.nn.relu(tf.matmul(DATA, weights)))  # found: model-call


def images_as_constants():
    sess = tf.Session()
    for _ in range(STEPS):
        image = np.random.rand(128, 128, 4).astype(np.float32)
        sess.run(tf.image.flip_left_right(image))  # found: constant


def layers_rebuilt():
    x, sess = tf.placeholder(tf.float32, [None, 4]), tf.Session()
    for _ in range(STEPS):
        y = tf.layers.dense(x, 2)  # found: model-rebuilt
        loss = tf.reduce_sum(y)  # found: model-rebuilt
        sess.run(tf.global_variables_initializer())  # found: initializer
        sess.run(loss, {x: DATA})


def trained_models_pile_up():
    sess = tf.Session()
    for _ in range(26):
        weight = tf.Variable(1.0)  # found: model-rebuilt
        sess.run(weight.initializer)
        for _ in range(15):
            sess.run(weight)


def keras_model_reloaded():
    keras_model().save("model.h5")
    for _ in range(9):
        keras.models.load_model("model.h5", compile=False).predict(DATA)  # found: model-loaded


def graph_def_imported():
    with tf.Graph().as_default() as source:
        tf.square(tf.constant(2.0), name="out")
    sess = tf.Session()
    for _ in range(STEPS):
        sess.run(tf.import_graph_def(source.as_graph_def(), return_elements=["out:0"]))  # found: model-loaded


def checkpoint_imported_into_a_new_graph():
    path = tf.train.Saver([tf.Variable(1.0, name="w")]).save(small_model()[0], "./imported")
    for _ in range(9):
        tf.reset_default_graph()  # found: new-graph
        with tf.Session() as sess:  # found: new-session
            tf.train.import_meta_graph(path + ".meta").restore(sess, path)  # found: model-loaded
            sess.run("w:0")


def saver_per_step():
    sess, x, y = small_model()
    for _ in range(6):
        sess.run(y, {x: DATA})
        tf.train.Saver().save(sess, "./saved")  # found: saver


def initializer_per_step():
    mean, update = tf.metrics.mean(DATA)
    sess = tf.Session()
    for _ in range(STEPS):
        sess.run(tf.local_variables_initializer())  # found: initializer
        sess.run([mean, update])


def summary_per_step():
    sess, x, y = small_model()
    for _ in range(STEPS):
        reward = sess.run(y, {x: DATA}).sum()
        sess.run(tf.summary.scalar("reward", reward))  # found: summary


def merge_all_per_step():
    sess, x, y = small_model()
    tf.summary.histogram("y", y)
    for _ in range(STEPS):
        sess.run(tf.summary.merge_all(), {x: DATA})  # found: summary


def get_next_per_step():
    iterator = tf.data.make_one_shot_iterator(tf.data.Dataset.range(100))
    sess = tf.Session()
    for _ in range(STEPS):
        sess.run(iterator.get_next())  # found: iterator


def keras_function_per_step():
    model = keras_model()
    for _ in range(STEPS):
        K.function([model.input], [model.output])([DATA])  # found: keras-function


def keras_gradients_per_step():
    model = keras_model()
    for _ in range(STEPS):
        gradients = K.gradients(model.output, model.input)  # found: gradients
        K.get_session().run(gradients, {model.input: DATA})


def minimize_per_step():
    sess, x, y = small_model()
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    for _ in range(STEPS):
        sess.run(optimizer.minimize(y), {x: DATA})  # found: gradients


def session_per_step():
    one = tf.constant(1.0)
    for _ in range(STEPS):
        with tf.Session() as sess:  # found: new-session
            sess.run(one)


def sessions_that_stay_open():
    one, sessions = tf.constant(1.0), []
    for _ in range(STEPS):
        sessions.append(tf.Session())  # found: new-session
        sessions[-1].run(one)


def graph_per_step():
    for step in range(STEPS):
        with tf.Graph().as_default():  # found: new-graph
            result = tf.square(step)
            tf.Session().run(result)  # found: new-session


def eager_python_argument():
    double = tf.function(lambda value: 2 * tf.constant(value), autograph=False)
    for step in range(STEPS):
        double(step)  # found: retracing


def eager_growing_shape():
    total = tf.function(lambda values: tf.reduce_sum(values), autograph=False)
    for step in range(STEPS):
        total(tf.ones([step]))  # found: retracing


def eager_function_per_step():
    for _ in range(STEPS):
        tf.function(lambda x: x + 1, autograph=False)(tf.ones([2]))  # found: retracing


def eager_epoch_argument():
    scale = tf.function(lambda x, epoch: x * epoch, autograph=False)
    for epoch in range(26):
        for _ in range(12):
            scale(tf.ones([2]), epoch)  # found: retracing


def eager_model_per_step():
    for _ in range(STEPS):
        keras_model()(DATA)  # found: model-rebuilt


def results_kept_in_a_list():
    sess, x, y = small_model()
    kept = []
    for _ in range(STEPS):
        kept.append(tf.reduce_sum(y))  # found: small-ops
        sess.run(kept[-1], {x: DATA})


def one_pass_over_a_long_list():
    outputs, sess = tf.unstack(tf.zeros([60])), tf.Session()
    outputs = [tf.identity(output) for output in outputs]
    for output in outputs:
        sess.run(output + 1)  # found: small-ops
