"""What NumPy 1's rules cost: an agent's NumPy half beside the old stack, and single operations beside plain NumPy.

usage: python benchmarks/numpy_rules.py TF115_PYTHON [REPEATS]
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path

GRAPHRT = [sys.executable, "-m", "graphrt", "run"]
MOST_TIME = 0.65

REPLAY = """
import json, runpy, sys, time
sys.path.insert(0, sys.argv.pop())
import numpy, stopwatch
def run(step, steps):
    began = time.process_time()
    checksum = sum(float(step(index)) for index in range(steps))
    print(json.dumps([(time.process_time() - began) / steps, checksum]))
stopwatch.run = run
runpy.run_path(sys.path[0] + "/numpy_replay.py")
"""
OPERATIONS = """
import json, time, numpy as np
scope = dict(np=np, a=np.ones(4, "float32"), x=np.float64(2), s=np.float32(2), large=np.ones((84, 84, 16), "float32"))
def nanoseconds(statement, file, count):
    code = compile(f"def loop():\\n for _ in range({count}): {statement}", file, "exec")
    exec(code, scope)
    def once():
        began = time.thread_time_ns()
        scope["loop"]()
        return (time.thread_time_ns() - began) / count
    return min(once() for _ in range(30))
statements = ["a[1]", "a + a", "a * 0.99", "x * x", "s * 0.99", "a * x", "np.array(a)", "large * 0.99 + 1"]
print(json.dumps({
    statement: [nanoseconds(statement, file, 20 if "large" in statement else 2000) for file in (np.__file__, "old.py")]
    for statement in statements
}))
"""


def output(*command):
    return json.loads(subprocess.check_output(command))


def main(reference, repeats=5):
    loops = Path(__file__).resolve().with_name("loops")
    sides = {"old stack": [reference], "graphrt run": GRAPHRT, "--numpy 2": [*GRAPHRT, "--numpy", "2"]}
    rounds = [[output(*side, "-c", REPLAY, loops) for side in sides.values()] for _ in range(int(repeats))]
    ratios = {}
    for at, title in enumerate(sides):
        ratios[title] = statistics.median(runs[at][0] / runs[0][0] for runs in rounds)
        micros = statistics.median(runs[at][0] for runs in rounds) * 1e6
        print(f"{title:12} {micros:6.0f} µs a step  {ratios[title]:.2f}x  checksum {rounds[0][at][1]!r}")

    rounds = [[output(*side, "-c", OPERATIONS) for side in ([sys.executable], GRAPHRT)] for _ in range(int(repeats))]
    print(f"\n{'ns':18} {'python':>8} {'modern':>8} {'old code':>8}")
    for statement in rounds[0][0]:
        times = (min(runs[side][statement][file] for runs in rounds) for side, file in ((0, 0), (1, 0), (1, 1)))
        print(f"{statement:18}", *(f"{time:8.0f}" for time in times))
    if ratios["graphrt run"] > MOST_TIME:
        sys.exit(f"The loop should take at most {MOST_TIME}x the old stack's time. Were the C parts built?")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
