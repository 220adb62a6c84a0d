"""The CPU time of a step of two DQNs: on TF 1.15, under another checkout of graphrt, and under this one.

usage: python benchmarks/training_steps.py TF115_PYTHON OTHER_CHECKOUT [ROUNDS]
Both Pythons need stable-baselines 2.10.2. The three take turns, and each figure is the median of its rounds.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

LOOPS = Path(__file__).with_name("loops")
GRAPHRT = [sys.executable, "-m", "graphrt", "run"]
JOBS = {
    "`clean_dqn.py`": ["cpu_meter.py", "clean_dqn.py", "3000"],
    "stable-baselines DQN": ["stable_baselines_dqn.py", "1500"],
}


def microseconds(command, environment):
    done = subprocess.run(command, cwd=LOOPS, env={**os.environ, **environment}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout.splitlines()[-1])["ms"] * 1e3


def main(old_python, other_checkout, rounds="3"):
    ways = [([old_python], {}), (GRAPHRT, {"PYTHONPATH": os.path.abspath(other_checkout)}), (GRAPHRT, {})]
    print(f"| µs a step | TF 1.15 | Other | This | Against TF 1.15 | Against the other |\n|---|{'--:|' * 5}")
    for title, job in JOBS.items():
        turns = [[microseconds([*command, *job], extra) for command, extra in ways] for _ in range(int(rounds))]
        old, other, this = map(statistics.median, zip(*turns, strict=True))
        print(f"| {title} | {old:,.0f} | {other:,.0f} | {this:,.0f} | {old / this:.2f}× | {other / this:.2f}× |")


if __name__ == "__main__":
    main(*sys.argv[1:])
