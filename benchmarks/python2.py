"""What Python 2's meaning costs: the same loops run as Python 2 and as Python 3, in CPU time.

    python benchmarks/python2.py
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

LOOPS = '''
import json, re, time
import numpy as np

def arithmetic():
    step = total = 0
    while step < 500000:
        total += step / 3 % 7
        step += 1
        if total > 1000:
            total = max(total - 1000, 0)

def text():
    for line in ["the quick brown fox, jumps"] * 100000:
        " ".join([word.lower() for word in re.sub(",", "", line).strip().split(" ") if word != "the"])

def small_arrays():
    values = np.arange(8.0)
    for _ in range(200000):
        (values / 2 + 1).sum()

def seconds(loop):
    start = time.process_time()
    loop()
    return time.process_time() - start

print(json.dumps({loop.__name__: min(seconds(loop) for _ in "123") for loop in (arithmetic, text, small_arrays)}))
'''


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "loops.py")
        script.write_text(LOOPS)
        old, new = (
            json.loads(subprocess.check_output([sys.executable, "-m", "graphrt", "run", "--python", python, script]))
            for python in "23"
        )
    for name in old:
        print(f"{name:14} {old[name] / new[name]:.1f} times Python 3's time")


if __name__ == "__main__":
    main()
