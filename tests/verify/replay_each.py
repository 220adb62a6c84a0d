"""Replays planted.py once for each fault, in forks of one process, since importing TensorFlow is the main cost."""

import atexit
import json
import os
import runpy
import sys
from pathlib import Path

import tensorflow as tf

from graphrt.verify import replay

HERE = Path(__file__).parent
assert tf.layers and tf.data

for fault in sys.argv[1:]:
    job = {"recording": str(HERE / "planted.rec"), "steps": 99, "scratch": os.getcwd(), "answer": f"{fault}.json"}
    Path("job.json").write_text(json.dumps(job))
    if os.fork() == 0:
        replay.start("job.json")
        sys.argv[1:] = [fault]
        runpy.run_path(str(HERE / "planted.py"))
        atexit._run_exitfuncs()
        os._exit(0)
    os.wait()
