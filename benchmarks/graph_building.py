"""What keeping TensorFlow 1.15's op count adds to the time of building a seeded graph.

    python benchmarks/graph_building.py

Two processes have the layer on, one of them without the seed rules, and build each graph in turn.
"""
import gc
import multiprocessing
import time

ROUNDS = 31


def dense(tf):
    x = tf.placeholder(tf.float32, [None, 8])
    for _ in range(6):
        x = tf.nn.dropout(tf.layers.dense(x, 16, tf.nn.relu), 0.9)
    return tf.losses.mean_squared_error(tf.ones_like(x), x)


def convolutional(tf):
    x = tf.placeholder(tf.float32, [None, 16, 16, 3])
    for _ in range(4):
        x = tf.nn.relu(tf.layers.batch_normalization(tf.layers.conv2d(x, 8, 3), training=True))
    return tf.losses.sparse_softmax_cross_entropy(tf.placeholder(tf.int32, [None]), tf.layers.flatten(x))


def recurrent(tf):
    cell = tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.BasicLSTMCell(8) for _ in range(2)])
    return tf.reduce_mean(tf.nn.dynamic_rnn(cell, tf.placeholder(tf.float32, [None, 5, 4]), dtype=tf.float32)[0])


def arithmetic(tf):
    x = tf.placeholder(tf.float32, [None, 8])
    for _ in range(10):
        x = tf.get_variable(f"w{_}", [8]) * (x - tf.reduce_mean(x, 1, keepdims=True)) / 2 + 1
    return tf.reduce_sum(x)


def build_on_request(pipe, with_rules):
    import graphrt
    from graphrt.legacy import seeds

    if not with_rules:
        seeds.restore = lambda: None
    graphrt.enable_legacy()
    import tensorflow as tf

    gc.freeze()
    for model in iter(pipe.recv, None):
        gc.collect()
        start = time.process_time()
        with tf.Graph().as_default():
            tf.set_random_seed(0)
            tf.train.AdamOptimizer().minimize(model(tf))
        pipe.send(time.process_time() - start)


def main():
    pipes = []
    for with_rules in (False, True):
        ours, theirs = multiprocessing.Pipe()
        multiprocessing.Process(target=build_on_request, args=(theirs, with_rules), daemon=True).start()
        pipes.append(ours)
    for model in (dense, convolutional, recurrent, arithmetic):
        rounds = [[pipe.send(model) or pipe.recv() for pipe in pipes] for _ in range(ROUNDS)]
        without, with_rules = map(min, zip(*rounds, strict=True))
        print(f"{model.__name__:14} {without * 1e3:6.0f} ms without the rules, x{with_rules / without:.2f} with")


if __name__ == "__main__":
    main()
