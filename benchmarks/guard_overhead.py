"""What the guard and --watch cost: time on a clean DQN, time per run, and memory over a million runs.

    python benchmarks/guard_overhead.py [--rounds 7] [--steps 3000] [--runs 1000000] [--cpu]

Exits with 1 if the guard adds 5% or more, --watch 10% or more, or memory grows by 5 MB more than without them.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

CLEAN_DQN = Path(__file__).resolve().with_name("loops") / "clean_dqn.py"
MODES = {"plain": [], "guard": ["--finalize-graph"], "watch": ["--watch"]}
GUARD_LIMIT, TIME_LIMITS = 0.05, {"watch": 0.10}
MEMORY_LIMIT_MB = 5

# The stopwatch then reads the CPU time of all threads, which other work on the machine disturbs far less.
ON_CPU_CLOCK = f"""
import runpy, sys, time, types
sys.path.insert(0, {str(CLEAN_DQN.parent)!r})
import stopwatch
stopwatch.time = types.SimpleNamespace(perf_counter=time.process_time)
runpy.run_path({str(CLEAN_DQN)!r}, run_name="__main__")
"""
# The guard can be switched within a process, so that short turns with and without it share the machine's mood.
IN_TURNS = f"""
import contextlib, json, runpy, statistics, sys, time
import graphrt
sys.path.insert(0, {str(CLEAN_DQN.parent)!r})
import stopwatch

def seconds(step, first, context):
    with context:
        for index in range(first, first + 100):  # The first runs under a new guard cost a third more.
            step(index)
        began = time.perf_counter()
        for index in range(first + 100, first + 200):
            step(index)
        return time.perf_counter() - began

def in_turns(step, default_steps):
    ratios = []
    for first in range(0, 40_000, 400):
        plain = seconds(step, first, contextlib.nullcontext())
        ratios.append(seconds(step, first + 200, graphrt.finalize_graph()) / plain - 1)
    print(json.dumps(statistics.median(ratios)))

stopwatch.run = in_turns
runpy.run_path({str(CLEAN_DQN)!r}, run_name="__main__")
"""
MANY_RUNS = """
import json, sys, time
import psutil, tensorflow as tf

runs, process = int(sys.argv[1]), psutil.Process()
sess, one = tf.Session(), tf.constant(1.0)
for _ in range(runs // 10):
    sess.run(one)
memory, start = process.memory_info().rss, time.process_time()
for _ in range(runs):
    sess.run(one)
print(json.dumps({"us": (time.process_time() - start) / runs * 1e6, "mb": (process.memory_info().rss - memory) / 1e6}))
"""


def run(mode, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.run([sys.executable, "-m", "graphrt", "run", *MODES[mode], *map(str, arguments)],
                                 cwd=folder, capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr)
    return json.loads(process.stdout.splitlines()[-1])


def time_overheads(rounds, steps, cpu):
    program = ["-c", ON_CPU_CLOCK] if cpu else [CLEAN_DQN]
    ratios = {mode: [] for mode in TIME_LIMITS}
    order = ["plain", *TIME_LIMITS]
    for _ in range(rounds):
        results = {mode: run(mode, *program, steps) for mode in order}
        order = order[1:] + order[:1]  # So that no mode always gets the same place in a drifting machine.
        if len({result["checksum"] for result in results.values()}) != 1:
            sys.exit(f"The modes computed different results: {results}")
        for mode in ratios:
            ratios[mode].append(results[mode]["total_s"] / results["plain"]["total_s"] - 1)
    return ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=7, help="rounds of clean_dqn.py; 0 skips them")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--runs", type=int, default=1_000_000, help="0 skips the memory check")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, for a busy machine")
    options = parser.parse_args()
    added = run("plain", "-c", IN_TURNS)
    missed = added >= GUARD_LIMIT
    print(f"guard on clean_dqn.py, in turns within one process: {added:+.1%}", flush=True)
    if options.rounds:
        for mode, ratios in time_overheads(options.rounds, options.steps, options.cpu).items():
            median = statistics.median(ratios)
            missed |= median >= TIME_LIMITS[mode]
            print(f"{mode} on clean_dqn.py: {median:+.1%} (median; from {min(ratios):+.1%} to {max(ratios):+.1%}; "
                  f"limit {TIME_LIMITS[mode]:.0%})", flush=True)
    if options.runs:
        results = {mode: run(mode, "-c", MANY_RUNS, options.runs) for mode in MODES}
        for mode, result in results.items():
            missed |= result["mb"] - results["plain"]["mb"] >= MEMORY_LIMIT_MB
            print(f"{mode} over {options.runs:,} runs: {result['us']:.1f} µs of CPU each, {result['mb']:+.1f} MB")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
