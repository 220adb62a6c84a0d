"""Whole processes beside real TensorFlow 1.15: CPU time and peak memory. Needs Linux or macOS.

usage: python benchmarks/startup.py TF115_PYTHON [REPEATS]
"""

import os
import statistics
import subprocess
import sys
from pathlib import Path

GRAPHRT = [sys.executable, "-m", "graphrt", "run"]
TRAINING = """
import tensorflow as tf
loss = tf.reduce_sum({layer})
step = tf.train.AdamOptimizer().minimize(loss)
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    session.run(step)
"""
PROGRAMS = {
    "first result": [Path(__file__).with_name("loops") / "first_result.py"],
    "a step of Adam": ["-c", TRAINING.format(layer="tf.get_variable('w', [2, 2])")],
    "the same with tf.layers": ["-c", TRAINING.format(layer="tf.layers.dense(tf.ones([1, 2]), 2)")],
}
MOST_TIME, MOST_MB = 1.2, 560


def cost(command):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main(reference, repeats=7):
    found = {}
    for title, program in PROGRAMS.items():
        # In turns, so that both sides meet the same load.
        pairs = [(*cost([reference, *program]), *cost([*GRAPHRT, *program])) for _ in range(int(repeats))]
        old_time, old_mb, time, mb = map(statistics.median, zip(*pairs, strict=True))
        ratio = statistics.median(pair[2] / pair[0] for pair in pairs)
        found[title] = ratio, mb
        print(f"{title:24} TF 1.15 {old_time:.2f} s {old_mb:.0f} MB   graphrt {time:.2f} s {mb:.0f} MB   {ratio:.2f}x")
    ratio, mb = found["first result"]
    if ratio > MOST_TIME or mb > MOST_MB:
        sys.exit(f"The first result should take at most {MOST_TIME}x the time, and {MOST_MB} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
