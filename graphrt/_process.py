"""Process-wide facts that must be noted when graphrt is imported, before TensorFlow's first op."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator

OWN_POOLS = "TF_OVERRIDE_GLOBAL_THREADPOOL"

own_pools_certain = False
_ours = _needed = False
forked_with_tensorflow = False


def ask_for_own_pools(needed: bool = True) -> None:
    """Otherwise the first Session fixes one pool for the process, and a forked child waits on its lost threads.

    TensorFlow reads the variable once, when it makes its first device.
    """
    global _ours, _needed, own_pools_certain
    _needed |= needed
    if OWN_POOLS in os.environ:
        own_pools_certain |= not _ours and os.environ[OWN_POOLS].lower() in ("1", "true")
    else:
        os.environ[OWN_POOLS], _ours, own_pools_certain = "1", True, "tensorflow" not in sys.modules


def share_pools() -> None:
    """For a process that graphrt only hosts (an old script, someone's pytest run): take the request back."""
    global _ours, own_pools_certain
    if _ours and not _needed:
        os.environ.pop(OWN_POOLS, None)
        _ours = own_pools_certain = False


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """An import makes hundreds of thousands of objects and no garbage. This is safe in anyone's process."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _note_fork() -> None:
    global forked_with_tensorflow
    forked_with_tensorflow = "tensorflow" in sys.modules


ask_for_own_pools(needed=False)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
