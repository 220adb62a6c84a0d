"""Trains a small segmenter on four synthetic scans, augmented anew at every step by one graph that is built once.

usage: python augment_scans.py [SHEET.png]
"""

import sys

import numpy as np
import tensorflow.compat.v1 as tf
import tf_slim as slim

import graphrt
from graphrt.preprocessing import Augmenter


def make_scans(count, rng):
    rows, columns = np.mgrid[:48, :48]
    masks = np.array([np.hypot(rows - y, (columns - x) / 2) < 6 for y, x in rng.integers(12, 36, (count, 2))])
    return rng.normal(1000 + 600 * masks, 200).clip(0).astype(np.uint16)[..., None], masks


def build(scans, masks):
    logits = slim.conv2d(slim.conv2d(scans / 1000 - 1.2, 8, 3), 1, 3, activation_fn=None)[..., 0]
    loss = tf.losses.sigmoid_cross_entropy(masks, logits)
    return {"train": tf.train.AdamOptimizer(0.02).minimize(loss), "segment": logits > 0}


rng = np.random.default_rng(0)
scans, masks = make_scans(4, rng)
augment = Augmenter(
    flips=True, quarter_turns=True, crop=(40, 40), brightness=150, contrast=(0.8, 1.25), noise=50, seed=0
)
augment.contact_sheet(scans, sys.argv[1] if len(sys.argv) > 1 else "augmented.png", masks)

with graphrt.Runtime({"scans": (None, None, None, 1), "masks": (None, None, None)}, build, seed=0) as runtime:
    for _ in range(150):
        runtime.run("train", *augment(scans, masks))
    unseen, truth = make_scans(8, rng)
    found = runtime.run("segment", unseen)
print("overlap on unseen scans: %.2f" % ((found & truth).sum() / (found | truth).sum()))
