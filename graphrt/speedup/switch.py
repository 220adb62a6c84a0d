"""Puts the fast run, and healing if asked for, into TensorFlow."""

from __future__ import annotations

import atexit
import warnings
from typing import TYPE_CHECKING

from graphrt._patching.patches import Patch, patch
from graphrt._tf import events
from graphrt.errors import GraphrtError

if TYPE_CHECKING:
    from graphrt.speedup.fast_run import FastRun

_patches: list[Patch] = []
fast_run: FastRun | None = None


def turn_on(heal: bool) -> None:
    global fast_run
    try:
        from graphrt._tf import direct_run
        from graphrt.speedup.fast_run import FastRun
        from graphrt.speedup.healing.loops import LoopFinder

        if fast_run is None:
            fast_run = FastRun()
            events.substitute("run", fast_run.wrap_run)
            events.substitute("make_callable", fast_run.wrap_make_callable)
            events.substitute("callable", fast_run.wrap_callable)
            for owner, name, wrap in direct_run.hook_points(
                close=fast_run.wrap_close, extend=fast_run.wrap_extend, restrict=fast_run.wrap_restrict
            ):
                _patches.append(patch(owner, name, wrap=wrap))
        if heal and fast_run.loops is None:
            fast_run.loops = LoopFinder()
            events.substitute("create_op", fast_run.loops.wrap_create_op)
            events.substitute("import", fast_run.loops.wrap_import)
            atexit.register(fast_run.loops.report.print)
    except (AttributeError, ImportError, KeyError, GraphrtError) as error:
        turn_off()
        warnings.warn(
            f"graphrt cannot speed up this version of TensorFlow ({error!r}), so Session.run is left as "
            "it is and no loop is healed.",
            stacklevel=2,
        )


def turn_off() -> None:
    """Graphs that have been healed must not be used afterwards."""
    global fast_run
    if fast_run is not None and fast_run.loops is not None:
        atexit.unregister(fast_run.loops.report.print)
        _patches.extend(fast_run.loops.patches)
    for place in ("run", "make_callable", "callable", "create_op", "import"):
        events.substitute(place, None)
    while _patches:
        _patches.pop().remove()
    fast_run = None
