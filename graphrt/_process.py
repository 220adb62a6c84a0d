"""Process-wide facts that must be noted when graphrt is imported, before TensorFlow's first op."""

import os
import sys

OWN_POOLS = "TF_OVERRIDE_GLOBAL_THREADPOOL"

# Otherwise the first Session fixes one intra-op pool for the whole process, and a forked child waits on its
# lost threads for ever. TensorFlow reads the variable once, when it makes its first device.
_in_time = OWN_POOLS in os.environ or "tensorflow" not in sys.modules
own_pools_certain = os.environ.setdefault(OWN_POOLS, "1").lower() in ("1", "true") and _in_time

forked_with_tensorflow = False


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _note_fork() -> None:
    global forked_with_tensorflow
    forked_with_tensorflow = "tensorflow" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
