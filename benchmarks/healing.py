"""Leaking loops under `graphrt run`: their checksums against TF 1.15's, and their cost against a fix by hand.

usage: python benchmarks/healing.py TF115_PYTHON
Fails if a checksum differs, if late / early CPU time is over 1.15, or if memory grows by more than 4 KB a step.
"Drift" is late / early for a fixed job that runs after each step, and is divided out before judging.
"""

import json
import subprocess
import sys
from pathlib import Path

LOOPS = Path(__file__).with_name("loops")
GRAPHRT = [sys.executable, "-m", "graphrt", "run", "--heal"]
LONG_RUNS = {"assign": 10_000, "encoder": 10_000, "augment": 1_000}


def run(*command):
    done = subprocess.run(list(map(str, command)), cwd=LOOPS, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def main(old_python):
    print("| Loop | Checksum, TF 1.15 | Healed | Steps | Late / early | Drift | KB a step | ms a step | By hand |")
    print(f"|---|{'--:|' * 8}")
    passed = True
    for name, steps in LONG_RUNS.items():
        script = f"{name}_in_loop.py"
        few = 20 if name == "augment" else 60
        old, new = (run(*python, script, few)["checksum"] for python in ([old_python], GRAPHRT))
        healed, fixed = (run(*GRAPHRT, "cpu_meter.py", each, steps) for each in (script, f"{name}_fixed.py"))
        print(
            f"| `{script}` | {old:.5f} | {new:.5f} | {steps:,} | {healed['ratio']:.2f} | {healed['drift']:.2f} | "
            f"{healed['kb']:.2f} | {healed['ms']:.2f} | {fixed['ms']:.2f} |",
            flush=True,
        )
        passed &= abs(new / old - 1) < 1e-5 and healed["ratio"] / healed["drift"] <= 1.15 and healed["kb"] <= 4
    return passed


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1]))
