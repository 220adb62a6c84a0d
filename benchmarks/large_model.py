"""Time and peak memory of loading a 200 MB model in each format, beside restoring it into a plain Session.

usage: python benchmarks/large_model.py
"""

import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil

import graphrt
from graphrt._tf.quiet import import_quietly, quiet_startup

WIDTH, LAYERS = 2500, 8


def write(folder):
    import_quietly("tensorflow", "tf_keras")
    import tensorflow.compat.v1 as tf
    import tf_keras

    with tf.Graph().as_default(), tf.Session() as session:
        obs = tf.placeholder(tf.float32, [None, WIDTH], "obs")
        model = tf_keras.Sequential(
            [tf_keras.layers.Dense(WIDTH, "tanh", input_shape=(WIDTH,)) for _ in range(LAYERS)]
        )
        tf.identity(model(obs), "latent")
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, f"{folder}/checkpoint/model")
        model.save(f"{folder}/model.h5")
    encoder = graphrt.load_encoder(f"{folder}/checkpoint", output="latent")
    encoder.save(f"{folder}/frozen.pb")
    encoder.save(f"{folder}/saved_model")


def plain_session(folder):
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default():
        session, prefix = tf.Session(), f"{folder}/checkpoint/model"
        tf.train.import_meta_graph(f"{prefix}.meta").restore(session, prefix)
    return lambda obs: session.run("latent:0", {"obs:0": obs[None]})


def measure(folder, name):
    import_quietly("tensorflow", "tf_keras")
    before, began = psutil.Process().memory_info().rss, time.perf_counter()
    with quiet_startup():
        options = {"output": "latent"} if name == "checkpoint" else {}
        is_peer = name == "plain Session"
        encode = plain_session(folder) if is_peer else graphrt.load_encoder(f"{folder}/{name}", **options)
        encode(np.zeros(WIDTH, np.float32))
    peak, kept = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024, psutil.Process().memory_info().rss
    seconds = time.perf_counter() - began
    return f"| {name} | {seconds:.1f} | {(peak - before) / 1e6:,.0f} | {(kept - before) / 1e6:,.0f} |"


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        in_new_process(write, folder)
        print("| | seconds | peak, MB | kept, MB |\n|---|--:|--:|--:|")
        for name in ("plain Session", "checkpoint", "frozen.pb", "saved_model", "model.h5"):
            print(in_new_process(measure, folder, name), flush=True)
