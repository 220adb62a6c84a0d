"""Damages each file of each model format, and loads it under a cap on time and memory. Writes to the current folder.

usage: python damage_models.py CASES_PER_FILE [SEED]

A load may succeed or raise GraphrtError. Anything else ends this process with a non-zero status.
"""

import collections
import faulthandler
import random
import resource
import shutil
import sys
import warnings
from pathlib import Path

import numpy as np

import graphrt

DATA = Path(__file__).with_name("data")
WEIGHTS = "as the weights of a build function"
SECONDS, BYTES = 60, 8 * 2**30


def models():
    """Path and output. The formats that TensorFlow 1.15 could not write are made here."""
    import keras
    import tensorflow as tf

    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(8, "relu"), keras.layers.Dense(2)])
    model.save("model.keras")
    module = tf.Module()
    module.weight = tf.Variable(tf.ones((4, 2)))
    encode = tf.function(lambda obs: obs @ module.weight, input_signature=[tf.TensorSpec((None, 4))])
    tf.saved_model.save(module, "tf2", signatures=encode)
    saved, encoder = ("model.pbtxt", "model.onnx", "model.tflite"), graphrt.load_encoder("model.keras")
    for name in saved:
        encoder.save(name)
    yield from ((Path(name), None) for name in ("model.keras", "tf2", *saved))
    yield from ((DATA / "formats" / name, None) for name in ("hub_module/module", "keras_1_th/model.h5"))
    yield from ((DATA / "formats" / name, "latent") for name in ("sharded_v1", "cudnn_gru"))
    yield from ((DATA / "formats/stable_baselines" / name, "logits") for name in ("lstm.zip", "dqn.pkl"))
    yield from (
        (DATA / "formats/weight_files" / name, WEIGHTS) for name in ("by_name.npz", "nested.npy", "world_models.json")
    )
    for name in ("mlp_vae/checkpoint", "mlp_vae/saved_model", "mlp_vae/frozen.pb", "keras_vae/encoder.h5"):
        yield DATA / name, "mean"
    yield from ((DATA / "awkward" / name, "latent") for name in ("old_single_file", "lstm_loop/frozen.pb"))


def damages(content, count, others, draw):
    yield "empty", b""
    yield "truncated", content[: draw.randrange(len(content))]
    yield "another file", draw.choice(others).read_bytes()
    for _ in range(count - 3):
        # Most of a file is weights, and its structure is near the ends.
        reach = min(len(content), draw.choice([2000, 8000, len(content)]))
        places = [draw.choice([1, -1]) * draw.randrange(reach) for _ in range(draw.choice([1, 1, 4]))]
        flipped = bytearray(content)
        for place in places:
            flipped[place] ^= 1 << draw.randrange(8)
        yield f"flipped at {places}", bytes(flipped)


def two_layers(obs):
    import tensorflow.compat.v1 as tf

    return tf.layers.dense(tf.layers.dense(obs, 4, name="a"), 2, name="b")


def outcome(path, output):
    options = (
        {"source": two_layers, "weights": path, "input_shape": (3,)}
        if output == WEIGHTS
        else {"source": path, "output": output}
    )
    try:
        with graphrt.load_encoder(**options) as encoder:
            encoder(np.zeros([size or 1 for size in encoder.input_spec.shape], encoder.input_spec.dtype))
    except graphrt.GraphrtError:
        return "refused"
    return "loaded"


def main(count, seed=0):
    warnings.simplefilter("ignore")
    faulthandler.enable()
    resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
    draw, counts = random.Random(seed), collections.Counter()
    others = sorted(file for file in DATA.rglob("*") if file.is_file())
    for index, (source, output) in enumerate(list(models())):
        copy = Path(f"{index}-{source.name}")
        (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)
        assert outcome(copy, output) == "loaded", source
        for file in sorted(copy.rglob("*")) or [copy]:
            if file.is_file() and file.name != "expected.npz":
                content = file.read_bytes()
                for title, damaged in damages(content, count, others, draw):
                    print(file, title, flush=True)
                    file.write_bytes(damaged)
                    faulthandler.dump_traceback_later(SECONDS, exit=True)
                    counts[outcome(copy, output)] += 1
                file.write_bytes(content)
    print(f"{counts['loaded']} loaded, {counts['refused']} refused")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
