"""Preprocessing, augmentation and batches, each beside its peers.

usage: python benchmarks/pixels.py        needs the `all` and `benchmarks` extras
"""

import os
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from timing import compare

import graphrt
from graphrt._tf.quiet import import_quietly
from graphrt.preprocessing import Augmenter, Grey, Preprocessor, Resize

MODELS = Path(__file__).parents[1] / "tests/encoders/data"
rng = np.random.default_rng(0)


def atari_frame():
    import ale_py
    import cv2
    import gymnasium
    from skimage.color import rgb2gray
    from skimage.transform import resize

    gymnasium.register_envs(ale_py)
    frame = gymnasium.make("ALE/MsPacman-v5").reset(seed=0)[0]
    steps = [Grey("skimage"), Resize(84, 84, "skimage")]
    session, lite = Preprocessor(steps), Preprocessor(steps, engine="litert")
    calls = {
        "skimage": lambda: resize(rgb2gray(frame), (84, 84)),
        "OpenCV (area, uint8)": lambda: cv2.resize(
            cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), (84, 84), interpolation=cv2.INTER_AREA
        ),
        "graphrt": lambda: session(frame),
        "graphrt on LiteRT": lambda: lite(frame),
    }
    compare("An Atari frame to 84x84 grey", calls)
    print(
        "  largest difference from skimage:",
        *(f"{np.abs(ours(frame) - calls['skimage']()).max():.1e}" for ours in (session, lite)),
    )


def augmentation():
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations
    import tensorflow.compat.v1 as tf

    scans = rng.random((32, 128, 128, 1), np.float32)
    with tf.Graph().as_default():
        scan = tf.placeholder(tf.float32, scans.shape[1:])
        varied = tf.image.random_flip_up_down(tf.image.random_flip_left_right(scan))
        varied = tf.image.random_contrast(tf.image.random_brightness(varied, 0.2), 0.5, 1.5)
        session = tf.Session()

    def by_hand():
        result = np.empty_like(scans)
        for index, (down, across, shift, factor) in enumerate(rng.random((32, 4)).tolist()):
            flipped = scans[index, :: -1 if down < 0.5 else 1, :: -1 if across < 0.5 else 1]
            mean = flipped.mean()
            result[index] = (flipped - mean) * (factor + 0.5) + (mean + 0.4 * shift - 0.2)
        return result

    peer = albumentations.Compose(
        [
            albumentations.HorizontalFlip(),
            albumentations.VerticalFlip(),
            albumentations.RandomBrightnessContrast(0.2, 0.5, p=1),
        ]
    )
    ours = Augmenter(flips=True, brightness=0.2, contrast=(0.5, 1.5))
    compare(
        "Flips, brightness and contrast on 32x128x128x1",
        {
            "a built-once graph, run per image": lambda: np.stack([session.run(varied, {scan: one}) for one in scans]),
            "NumPy by hand": by_hand,
            "albumentations": lambda: np.stack([peer(image=one)["image"] for one in scans]),
            "graphrt": lambda: ours(scans),
        },
    )


def sixteen_envs():
    import gymnasium

    encoder = graphrt.load_encoder(MODELS / "mlp_vae/frozen.pb", output="mean")
    single = graphrt.wrap(gymnasium.make("CartPole-v1"), encoder)
    vector = graphrt.wrap(gymnasium.make_vec("CartPole-v1", 16), encoder)
    observations, zeros, flags = rng.random((16, 4), np.float32), np.zeros(16), np.zeros(16, bool)
    rows = list(observations)
    compare(
        "16 observations through the MLP",
        {
            "16 single wrappers": lambda: [single.observation(row) for row in rows],
            "the vector wrapper": lambda: vector._core.step((observations, zeros, flags, flags, {}), zeros),
            "encoder.batch": lambda: encoder.batch(observations),
        },
    )


def peak_megabytes(call):
    process, peak, done = psutil.Process(), [0], threading.Event()
    before = process.memory_info().rss

    def watch():
        while not done.wait(0.001):
            peak[0] = max(peak[0], process.memory_info().rss - before)

    watcher = threading.Thread(target=watch)
    watcher.start()
    call()
    done.set()
    watcher.join()
    return peak[0] / 1e6


def scaling():
    encoder = graphrt.load_encoder(MODELS / "conv_slim/frozen.pb", preprocess=[Resize(64, 64, "opencv-area")])
    frames = rng.integers(256, size=(1000, 210, 160, 3), dtype=np.uint8)
    print("\nAtari-sized frames through a resize and a conv encoder")
    encoder.batch(frames[:10])
    for count in (10, 100, 300, 1000):
        memory, times = peak_megabytes(lambda count=count: encoder.batch(frames[:count])), []
        for _ in range(5):
            began = time.perf_counter()
            encoder.batch(frames[:count])
            times.append(time.perf_counter() - began)
        print(f"  batch of {count:4}: {np.median(times) / count * 1e6:6.1f} µs a frame, peak {memory:+.0f} MB")


if __name__ == "__main__":
    import_quietly("tensorflow")
    atari_frame()
    augmentation()
    sixteen_envs()
    scaling()
