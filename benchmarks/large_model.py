"""The memory of loading 99 MB of convolutions, beside a plain Session; and the time of loading ten times the ops.

usage: python benchmarks/large_model.py
"""

import gc
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil

import graphrt
from graphrt._tf.quiet import import_quietly, quiet_startup

SHAPE, LAYERS = (8, 8, 256), 42
MEGABYTES = LAYERS * 9 * SHAPE[2] ** 2 * 4 / 1e6


def write_chain(path, depth):
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default() as graph:
        net = tf.placeholder(tf.float32, [None, 4], "obs")
        for layer in range(depth):
            net = tf.tanh(tf.matmul(net, np.eye(4, dtype="f") + layer / depth))
        tf.identity(net, "latent")
    with open(path, "wb") as file:
        file.write(graph.as_graph_def().SerializeToString())


def write(folder):
    import_quietly("tensorflow", "tf_keras")
    import tensorflow.compat.v1 as tf
    import tf_keras

    with tf.Graph().as_default(), tf.Session() as session:
        layers = [tf_keras.layers.Conv2D(SHAPE[2], 3, padding="same", input_shape=SHAPE) for _ in range(LAYERS)]
        model = tf_keras.Sequential(layers)
        tf.identity(model(tf.placeholder(tf.float32, [None, *SHAPE], "obs")), "latent")
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, f"{folder}/checkpoint/model")
        model.save(f"{folder}/model.h5")
    encoder = graphrt.load_encoder(f"{folder}/checkpoint", output="latent")
    encoder.save(f"{folder}/frozen.pb")
    encoder.save(f"{folder}/saved_model")
    for depth in (2, 300, 3000):
        write_chain(f"{folder}/{depth}.pb", depth)


class PlainSession:
    def __init__(self, folder):
        import tensorflow.compat.v1 as tf

        with tf.Graph().as_default():
            self.session, self.prefix = tf.Session(), f"{folder}/checkpoint/model"
            self.saver = tf.train.import_meta_graph(f"{self.prefix}.meta")
        self.reload()

    def reload(self):
        with self.session.graph.as_default():
            self.saver.restore(self.session, self.prefix)

    def __call__(self, obs):
        return self.session.run("latent:0", {"obs:0": obs[None]})


def measure(folder, name):
    import_quietly("tensorflow", "tf_keras")
    with quiet_startup():
        graphrt.load_encoder(f"{folder}/2.pb")([0] * 4)  # What any first Session takes is not the model's.
    before, obs = psutil.Process().memory_info().rss, np.zeros(SHAPE, np.float32)

    def held():
        encoder(obs)
        gc.collect()
        return (psutil.Process().memory_info().rss - before) / 1e6 / MEGABYTES

    def peak():
        return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before) / 1e6 / MEGABYTES

    began, options = time.process_time(), {"output": "latent"} if name == "checkpoint" else {}
    encoder = PlainSession(folder) if name == "plain Session" else graphrt.load_encoder(f"{folder}/{name}", **options)
    first, seconds, first_peak = held(), time.process_time() - began, peak()
    for _ in range(3):
        encoder.reload()
        later = held()
    began = time.process_time()
    for _ in range(10):
        encoder(obs)
    call = (time.process_time() - began) * 100
    return f"| {name} | {seconds:.1f} | {first_peak:.2f} | {first:.2f} | {peak():.2f} | {later:.2f} | {call:.0f} |"


def scaling(folder):
    import_quietly("tensorflow")

    def seconds(depth):
        began = time.process_time()
        graphrt.load_encoder(f"{folder}/{depth}.pb")
        return time.process_time() - began

    with quiet_startup():
        seconds(2)
        small, large = np.median([(seconds(300), seconds(3000)) for _ in range(3)], axis=0)
    return f"\n900 ops load in {small:.2f} s and 9,000 in {large:.2f} s of CPU time: {large / small:.1f}×"


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        in_new_process(write, folder)
        print("Memory in multiples of the weights\n")
        print("| | CPU seconds | peak | held | peak over three reloads | held after them | a call, CPU ms |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for name in ("plain Session", "checkpoint", "frozen.pb", "saved_model", "model.h5"):
            print(in_new_process(measure, folder, name), flush=True)
        print(in_new_process(scaling, folder))
