"""What `graphrt run` costs: start-up beside plain imports, and small NumPy operations beside plain NumPy.

usage: python benchmarks/startup.py [REPEATS]
"""

import json
import os
import statistics
import subprocess
import sys
import time

PYTHON = [sys.executable]
GRAPHRT = [sys.executable, "-m", "graphrt", "run"]
LIMIT = 1.3

STARTS = {
    "TensorFlow and Keras": (
        "import tensorflow, tf_keras",
        "import tensorflow as tf, keras; tf.placeholder, tf.layers.dense, tf.nn.rnn_cell.LSTMCell, keras.layers.Dense",
    ),
    "gym alone": ("import gym", "import gym, sys; assert 'tensorflow' not in sys.modules"),
}
OPERATIONS = """
import json, timeit, numpy as np
a, x = np.ones(4, "float32"), np.float64(2)
large = np.ones((84, 84, 4), "float32")
statements = ["a + a", "a * 0.99", "x * x", "np.array(a)", "large * 0.99"]
print(json.dumps({s: min(timeit.repeat(s, globals=globals(), number=2000, repeat=20)) / 2000 for s in statements}))
"""


def clock():
    """The CPU time of finished children, which other load disturbs less than wall time. Windows does not report it."""
    return time.perf_counter() if os.name == "nt" else os.times().children_user + os.times().children_system


def seconds(command, code):
    start = clock()
    subprocess.run([*command, "-c", code], check=True, capture_output=True)
    return clock() - start


def main(repeats):
    ratios = {}
    for title, (plain, legacy) in STARTS.items():
        pairs = [(seconds(PYTHON, plain), seconds(GRAPHRT, legacy)) for _ in range(repeats)]
        before, after = map(statistics.median, zip(*pairs, strict=True))
        ratios[title] = statistics.median(ours / theirs for theirs, ours in pairs)
        print(f"{title:22} python {before:.2f} s   graphrt run {after:.2f} s   {ratios[title]:.2f}x")
    plain, legacy = (json.loads(subprocess.check_output([*command, "-c", OPERATIONS])) for command in (PYTHON, GRAPHRT))
    for statement in plain:
        print(f"{statement:22} python {plain[statement] * 1e6:.2f} us   graphrt run {legacy[statement] * 1e6:.2f} us")
    if ratios["TensorFlow and Keras"] > LIMIT:
        sys.exit(f"Start-up is over {LIMIT}x.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
