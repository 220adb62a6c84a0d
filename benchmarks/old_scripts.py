"""Old scripts on real TF 1.15, on today's stock Session.run, and with graphrt's fast run.

usage: python benchmarks/old_scripts.py TF115_PYTHON
TF115_PYTHON has tensorflow 1.15.5, gym 0.15.7 and stable-baselines 2.10.2; this one has stable-baselines too.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

LOOPS = Path(__file__).with_name("loops")
GRAPHRT = [sys.executable, "-m", "graphrt", "run"]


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


if __name__ == "__main__":
    fast_run(sys.argv[1])
