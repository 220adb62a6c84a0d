"""Runs the catalogue and the examples in the docs, and writes each one's findings to findings.json.

One process for all: importing TensorFlow is slow, and its v1 behaviour cannot be switched off again.
"""

import dataclasses
import functools
import json
import os
import sys
import traceback
import warnings
from pathlib import Path

os.environ["TF_USE_LEGACY_KERAS"] = "1"

import clean
import leaking
from common import keras, tf

import graphrt


def findings_of(program):
    keras.backend.clear_session()
    try:
        with warnings.catch_warnings(), graphrt.finalize_graph(action="warn") as guard:
            warnings.simplefilter("ignore")
            program()
    except Exception:
        return traceback.format_exc()
    return [dataclasses.asdict(finding) for finding in guard.findings]


programs = {
    f"{module.__name__}.{name}": value for module in (leaking, clean)
    for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__
}
for name, source in json.load(sys.stdin).items():
    programs[name] = functools.partial(exec, compile(source, name, "exec"), {})

results = {name: findings_of(program) for name, program in programs.items() if "eager_" in name}
tf.disable_v2_behavior()
results.update({name: findings_of(program) for name, program in programs.items() if name not in results})
Path("findings.json").write_text(json.dumps(results))
