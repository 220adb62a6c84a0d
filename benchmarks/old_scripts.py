"""Old scripts on real TF 1.15, on today's stock Session.run, and with graphrt's fast run and --heal.

usage: python benchmarks/old_scripts.py TF115_PYTHON
TF115_PYTHON has tensorflow 1.15.5, gym 0.15.7 and stable-baselines 2.10.2; this one has stable-baselines too.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

LOOPS = Path(__file__).with_name("loops")
GRAPHRT = [sys.executable, "-m", "graphrt", "run"]
# Each step is timed in units of a fixed job run just after it, which cancels the drift of the machine's speed.
WITH_CONTROL = """
import json, os, runpy, statistics, sys, time
script, steps = sys.argv[1], int(sys.argv[2])
sys.path.insert(0, os.path.dirname(script))
import stopwatch

def seconds(job, index):
    began = time.perf_counter()
    job(index)
    return time.perf_counter() - began

def fixed_job(index):
    return {str(key): [key, (key,)] for key in range(3000)}

def with_control(step, default_steps):
    costs = [seconds(step, index) / seconds(fixed_job, index) for index in range(steps)]
    tenth = steps // 10
    print(json.dumps({"ratio": statistics.median(costs[-tenth:]) / statistics.median(costs[1:tenth + 1])}))

stopwatch.run = with_control
runpy.run_path(script, run_name="__main__")
"""


def run(command, script, *arguments):
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([*command, LOOPS / script, *map(str, arguments)], stdout=subprocess.PIPE, stderr=log)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{command} {script} failed:\n{log.read()[-2000:]}")
    return {**json.loads(output.splitlines()[-1]), "peak_kb": usage.ru_maxrss}


def fast_run(old_python):
    ways = {"TF 1.15": [old_python], "--no-fast": [*GRAPHRT, "--no-fast"], "graphrt run": GRAPHRT}
    print(f"| µs | {' | '.join(ways)} | against TF 1.15 | against --no-fast |\n|---|{'--:|' * 5}")
    for script, figures in [
        ("clean_dqn.py", {"late_ms": "`clean_dqn.py`, a step"}),
        ("single_runs.py", {"small_ms": "One small inference run", "conv_ms": "A conv training step"}),
        ("stable_baselines_speed.py", {"DQN": "stable-baselines DQN, a step", "PPO2": "stable-baselines PPO2, a step"}),
    ]:
        results = [run(command, script) for command in ways.values()]
        for key, title in figures.items():
            old, stock, fast = (result[key] * 1e3 for result in results)
            print(
                f"| {title} | {old:,.0f} | {stock:,.0f} | {fast:,.0f} | {old / fast:.2f}× | {stock / fast:.2f}× |",
                flush=True,
            )


def heal(old_python):
    print(
        "\n| | loop on TF 1.15, s | with --heal, s | checksums differ by | long run | late / early | without drift | "
        f"KB a step |\n|---|{'--:|' * 7}"
    )
    for script, long in [("assign_in_loop.py", 2000), ("encoder_in_loop.py", 2000), ("augment_in_loop.py", 200)]:
        old, healed = run([old_python], script), run([*GRAPHRT, "--heal"], script)
        long_runs = [run([*GRAPHRT, "--heal"], script, long) for _ in range(5)]
        longer = sorted(long_runs, key=lambda found: found["late_ms"] / found["early_ms"])[2]
        controlled = [run([*GRAPHRT, "--heal", "-c", WITH_CONTROL], script, long)["ratio"] for _ in range(5)]
        difference = "(random)" if "augment" in script else f"{abs(healed['checksum'] / old['checksum'] - 1):.0e}"
        growth = (longer["peak_kb"] - healed["peak_kb"]) / (long - healed["steps"])
        print(
            f"| `{script}` | {old['total_s']:.1f} | {healed['total_s']:.2f} | {difference} | {long:,} steps | "
            f"{longer['late_ms'] / longer['early_ms']:.2f} | {statistics.median(controlled):.2f} | {growth:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    fast_run(sys.argv[1])
    heal(sys.argv[1])
