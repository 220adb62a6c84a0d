"""Runs TensorFlow 1.15's own tests on the real 1.15 and under `graphrt run`, and counts those that pass on 1.15.

    python tests/legacy/tensorflow_suite.py CHECKOUT REFERENCE_PYTHON --keep FOLDER [--files 50:300] [--match REGEX]

CHECKOUT is TensorFlow's source at v1.15.5. Its test files are put in one seeded order, of which --files takes a slice.
Files that may open a connection are left out, and so are those of contrib's compiled parts.

One rule sets a test aside: it stopped at a private name. That is a missing name outside 1.15's list of its API,
which the test or an internal module that it imports asked for; a name with a leading underscore in the failing line; or
the op behind assert_next, with which tf.data's tests check what its optimizer made of a pipeline.
"""

import argparse
import functools
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

CORE = "kernel_tests ops training layers data keras saved_model"
CONTRIB = """
    bayesflow copy_graph crf cudnn_rnn data distributions framework graph_editor grid_rnn image integrate layers learn
    legacy_seq2seq lookup losses metrics model_pruning nn opt predictor quantize resampler rnn seq2seq slim solvers
    sparsemax training
"""
CONNECTS = re.compile(
    r"server_lib|portpicker|local_cluster|multi_worker|grpc|socket|localhost:\d|urlopen|urlretrieve|get_file\(|download"
    r"|load_data|load_dataset|load_mnist|read_data_sets|['\"]imagenet['\"]|\b(gs|s3|hdfs)://")
MISSING = re.compile(r"(?:has no attribute|does not have the attribute|cannot import name|No module named) '([\w.]+)'")
NOT_INTERNAL = re.compile(r"tensorflow\.contrib|(module|named) '(?!tensorflow\.python|tf_keras)")
TARGET = 0.97


def test_files(checkout):
    folders = [f"python/{name}" for name in CORE.split()] + [f"contrib/{name}" for name in CONTRIB.split()]
    files = sorted(file for folder in folders for file in (checkout / "tensorflow" / folder).rglob("*_test.py"))
    files = [str(file.relative_to(checkout)) for file in files if not CONNECTS.search(file.read_text(encoding="utf-8"))]
    random.Random(115).shuffle(files)
    return files


@functools.cache
def public_names(checkout):
    lists = (checkout / "tensorflow/tools/api/golden/v1").glob("*.pbtxt")
    return {name for file in lists for name in re.findall(r'name: "(\w+)"', file.read_text(encoding="utf-8"))}


def stopped_at_private_name(result, public):
    line, message = result.get("line", ""), result["message"]
    is_asked = result.get("raised_by_test") or line.startswith("from tensorflow.python.")
    missing = MISSING.search(message) if is_asked and not NOT_INTERNAL.search(message) else None
    if missing and (message.startswith("No module") or missing[1] not in public):
        return True
    return bool(re.search(r"(?<!\bself)\._[A-Za-z]", line) or re.search("Asserted (next|transformation)", message))


class Stack:
    def __init__(self, python, checkout, log):
        self._command, self._log = [*python, Path(__file__).with_name("tensorflow_suite_worker.py"), checkout], log

    @functools.cached_property
    def _worker(self):
        env = {**os.environ, "PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
        return subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env,
                                stderr=self._log.open("w"))

    def run(self, **job):
        print(json.dumps(job), file=self._worker.stdin, flush=True)
        return json.loads(self._worker.stdout.readline() or sys.exit(f"The worker ended. See {self._log}."))


def outcomes(file, reference, ours, options):
    """Ours, for the tests that pass on the reference."""
    then, now = (options.keep / side / f"{file.replace('/', '.')}.json" for side in ("reference", "graphrt"))
    if not then.exists():
        then.write_text(json.dumps(reference.run(file=file, seconds=options.cap, seconds_a_test=options.cap / 2)))
    counted = [name for name, result in json.loads(then.read_text()).items() if result["outcome"] == "passed"]
    found = json.loads(now.read_text()) if now.exists() else {}
    failed = [name for name in found if found[name]["outcome"] != "passed"]
    again = {"all": counted, "files": counted if failed else [], "tests": failed, "none": []}[options.again]
    if wanted := [name for name in counted if name in again or name not in found]:
        new = ours.run(file=file, tests=wanted, seconds=options.cap * 10, seconds_a_test=options.cap * 4)
        absent = {"outcome": "failed", "error": "NotRun", "message": "It was not found or not reached."}
        found.update({name: new.get(name, absent if new[""]["outcome"] == "imported" else new[""]) for name in wanted})
        now.write_text(json.dumps(found))
    return found


def main(options):
    checkout = options.checkout.resolve()
    for side in ("reference", "graphrt"):
        (options.keep / side).mkdir(parents=True, exist_ok=True)
    reference = Stack([options.reference], checkout, options.keep / "reference.log")
    ours = Stack([sys.executable, "-m", "graphrt", "run"], checkout, options.keep / "graphrt.log")
    totals, errors = Counter(), Counter()
    for file in test_files(checkout)[slice(*map(int, options.files.split(":")))]:
        if re.search(options.match, file):
            counts = Counter()
            for result in outcomes(file, reference, ours, options).values():
                if result["outcome"] == "passed":
                    counts["passed"] += 1
                elif stopped_at_private_name(result, public_names(checkout)):
                    counts["set aside"] += 1
                else:
                    counts["failed"] += 1
                    errors[result["error"]] += 1
            print(file, dict(counts), flush=True)
            totals.update(counts, files=int(bool(counts)))
    rate = totals["passed"] / max(totals["passed"] + totals["failed"], 1)
    print(f"{rate:.1%} pass: {dict(totals)}\nFailures by error: {dict(errors.most_common())}")
    return int(rate < TARGET)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("reference", help="A Python with TensorFlow 1.15.5.")
    parser.add_argument("--keep", type=Path, required=True, help="The folder for both stacks' outcomes.")
    parser.add_argument("--files", default="0:300", help="A slice of the seeded order.")
    parser.add_argument("--match", default="", help="Only the files of the slice whose path has this pattern.")
    parser.add_argument("--cap", type=float, default=20, help="Seconds of CPU for a file on the reference.")
    parser.add_argument("--again", choices=("all", "files", "tests", "none"), default="all",
                        help="What to run again under graphrt: all, the files or tests that failed, or none.")
    sys.exit(main(parser.parse_args()))
