"""Records a TensorFlow 1 program's steps, for `graphrt verify --against FILE`."""

from __future__ import absolute_import, print_function

import argparse
import importlib
import os
import runpy
import shutil
import sys
import tempfile
import traceback

from .scratch import Scratch

STEPS, MEGABYTES = 500, 1024
FAILED = 3


def _arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", required=True, metavar="FILE", help="where the recording goes")
    parser.add_argument("--steps", type=int, default=STEPS, metavar="N", help="stop after so many steps")
    parser.add_argument("--max-mb", type=int, default=MEGABYTES, metavar="N", help="stop at this size of FILE")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the script is a module's name")
    parser.add_argument("script")
    parser.add_argument("args", nargs=argparse.REMAINDER)
    return parser.parse_args()


def _optional(name):
    try:
        return importlib.import_module(name)
    except Exception:  # The program will meet the same error, if it needs the package.
        return None


def _old_tensorflow():
    tf = _optional("tensorflow")
    if tf is None or not tf.__version__.startswith("1.") or "graphrt" in sys.modules:
        found = "no TensorFlow that imports" if tf is None else "TensorFlow " + tf.__version__
        sys.stderr.write("The reference needs the real TensorFlow 1.x, and %s has %s.\n" % (
            sys.executable, "graphrt" if "graphrt" in sys.modules else found))
        sys.exit(FAILED + 1)
    return tf


def _run_script(script, options):
    """Returns whether it ended well."""
    sys.argv = [script] + options.args
    try:
        if options.is_module:
            runpy.run_module(script, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            print("The program exited with: %s" % stop.code, file=sys.stderr)
        return not stop.code
    except Exception:
        traceback.print_exc()
        return False
    return True


def main():
    options = _arguments()
    tf = _old_tensorflow()
    from . import recording, seeding

    target, folder, home = os.path.abspath(options.record), tempfile.mkdtemp(prefix="graphrt-verify-"), os.getpid()
    # The real ones, which the scratch view is about to cover.
    rename, remove = getattr(os, "replace", os.rename), os.remove
    staged = "%s.%d.part" % (target, home)

    def stop(status=0):
        if os.getpid() == home:
            remove(staged) if status else rename(staged, target)
            shutil.rmtree(folder, ignore_errors=True)
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)  # Whatever threads the program has left.

    scratch = Scratch(folder)
    recorder = recording.Recorder(staged, scratch, options.steps, options.max_mb << 20, stop)
    status = FAILED
    try:
        here, script = scratch.prepare(options.script)
        os.chdir(here)
        sys.path.insert(0, here if options.is_module else os.path.dirname(os.path.abspath(script)))
        for name, cover in (("h5py", scratch.cover_h5py), ("cv2", scratch.cover_opencv),
                            ("gym.utils.seeding", seeding.seed_gym)):
            if _optional(name):
                cover(sys.modules[name])
        scratch.cover_tensorflow(tf)
        scratch.cover_python()
        seeding.seed_tensorflow(tf)
        seeding.seed_python()
        if _run_script(script, options) and os.getpid() == home:
            recorder.close("exit")
            status = 0
    except Exception:
        traceback.print_exc()
    finally:
        stop(status)
