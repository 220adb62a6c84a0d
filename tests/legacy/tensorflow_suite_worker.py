"""One stack's half of tensorflow_suite.py. It imports TensorFlow once, and forks for each job on its input.

It runs on Python 3.7 too.
"""

import ast
import contextlib
import gc
import io
import json
import linecache
import os
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import types
import unittest
from importlib.machinery import PathFinder

CHECKOUT = sys.argv[1]
WORDINGS = []


class Helpers:
    """Finds the helpers of tests in the checkout."""

    def __init__(self, pattern):
        self._pattern = pattern

    def find_spec(self, name, path=None, target=None):
        if re.match(self._pattern, name):
            return PathFinder.find_spec(name, [os.path.join(CHECKOUT, *name.split(".")[:-1])])


def add_lost_helpers():
    """The decorators that test_util has lost since are the suite's own tools, not part of what is tested."""
    from tensorflow.python.framework import test_util

    path = os.path.join(CHECKOUT, "tensorflow/python/framework/test_util.py")
    with open(path, "rb") as file:
        tree = ast.parse(file.read())
    del test_util.run_in_graph_and_eager_modes  # It has lost an argument.
    tree.body = [node for node in tree.body if isinstance(node, ast.FunctionDef) and not hasattr(test_util, node.name)]
    exec(compile(tree, test_util.__file__, "exec"), vars(test_util))


def go_on_after_other_wording():
    """The test still fails, but a wrong value further on is not hidden."""
    leave = unittest.case._AssertRaisesContext.__exit__

    def __exit__(context, *error):
        try:
            return leave(context, *error)
        except AssertionError as mismatch:
            if '" does not match "' not in str(mismatch):
                raise
            WORDINGS.append(str(mismatch))
            return True

    unittest.case._AssertRaisesContext.__exit__ = __exit__


def failure(error):
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith(CHECKOUT) or "_vendor" in frame.filename
           and "test" in os.path.basename(frame.filename)]
    return {
        "outcome": "failed", "error": type(error).__name__, "message": str(error)[:1500],
        "line": linecache.getline(own[-1].filename, own[-1].lineno).strip() if own else "",
        "raised_by_test": bool(own) and all(
            re.search("graphrt/(?!_vendor)|importlib|module_wrapper|lazy_loader|mock.py", frame.filename)
            for frame in frames[frames.index(own[-1]) + 1:]),
        "frames": [f"{frame.filename}:{frame.lineno} {frame.line}" for frame in frames[-14:]],
    }


class Result(unittest.TestResult):
    found = None

    def addError(self, test, error):
        self.found = self.found or failure(error[1])

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(test, error)

    def addSkip(self, test, reason):
        self.found = self.found or {"outcome": "skipped", "error": "SkipTest", "message": reason}


def collect(path):
    """Runs the file as a program, since many add their tests just before they call main()."""
    from tensorflow.python.platform import googletest

    googletest.main = lambda *_, **__: None
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = path
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), vars(module))
    return {
        f"{type(test).__name__}.{test._testMethodName}": test
        for suite in unittest.defaultTestLoader.loadTestsFromModule(module) for test in suite
        if test._testMethodName != "test_session"  # A helper that looks like a test.
    }


def run_tests(job, done, seconds, note):
    def begin(name):
        note(name, {"outcome": "failed", "error": "Died", "message": "It crashed or ran out of time."})
        signal.setitimer(signal.ITIMER_PROF, job["seconds_a_test"] * (1 if name else 3))
        signal.alarm(int(job["seconds_a_test"] * 10))

    begin("")
    try:
        tests = collect(os.path.join(CHECKOUT, job["file"]))
    except BaseException as error:
        return note("", failure(error))
    note("", {"outcome": "imported"})
    names = sorted(tests)
    random.Random(0).shuffle(names)  # So that the cap leaves a fair sample.
    for name in names:
        if name in done or name not in job.get("tests", tests):
            continue
        if time.process_time() > seconds:
            break
        begin(name)
        del WORDINGS[:]
        result = Result()
        unittest.TestSuite([tests[name]]).run(result)
        worded = WORDINGS and {"outcome": "failed", "error": "Wording", "message": WORDINGS[0][:1500]}
        note(name, result.found or worded or {"outcome": "passed"})


def serve(job):
    """A test that kills its process costs that test only: the next fork goes on after it."""
    found, seconds = {}, job["seconds"]
    while seconds > 0:
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+", buffering=1) as notes:
            child = os.fork()
            if not child:
                try:
                    os.setpgid(0, 0)
                    sys.stdin = io.StringIO()  # The real one holds the jobs.
                    os.chdir(scratch)
                    os.symlink(os.path.join(CHECKOUT, "tensorflow"), "tensorflow")  # Test data has relative paths.
                    tempfile.tempdir = os.environ["TEST_TMPDIR"] = flags.FLAGS.test_tmpdir = scratch
                    run_tests(job, found, seconds, lambda *pair: print(json.dumps(pair), file=notes))
                finally:
                    os._exit(0)
            _, status, usage = os.wait4(child, 0)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
            notes.seek(0)
            found.update(map(json.loads, notes))
        seconds -= usage.ru_utime + usage.ru_stime + 0.5
        if not status or found[""]["outcome"] != "imported":
            break
    return found


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    sys.meta_path.insert(0, Helpers(r"tensorflow\.python\.ops\..*test_util$"))  # Today's take other arguments.
    sys.meta_path.append(Helpers(r"tensorflow\..*test(?!_true)"))  # is_xla_test_true would switch XLA on.
    import tensorflow as tf
    from absl import flags
    from absl.testing import parameterized  # noqa: F401

    tf.test.TestCase, tf.keras.Model, tf.contrib.layers  # noqa: B018  Loaded once, for all forks.
    sys.argv[1:] = []
    flags.FLAGS(sys.argv)
    add_lost_helpers()
    go_on_after_other_wording()
    gc.freeze()  # Some tests collect garbage again and again.
    for line in sys.stdin:
        print(json.dumps(serve(json.loads(line))), file=answers)
