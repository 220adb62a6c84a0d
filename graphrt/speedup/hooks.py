"""Puts the fast run, and healing if asked for, into TensorFlow's Session."""

from __future__ import annotations

import atexit
import warnings
from collections.abc import Callable
from typing import Any

from graphrt._patching.patches import Patch
from graphrt._patching.patches import patch as make_patch
from graphrt._tf import events
from graphrt.errors import GraphrtError

_patches: list[Patch] = []
_runner: Any = None


def install(heal: bool) -> None:
    global _runner
    try:
        from graphrt._tf import direct_run
        from graphrt.speedup.healing import Healer
        from graphrt.speedup.runner import Runner

        def patch(**wrappers: Callable[[Any], Any]) -> None:
            _patches.extend(make_patch(owner, name, wrap=wrap, why="Keeps the fast run up to date.")
                            for owner, name, wrap in direct_run.hook_points(wrappers))

        if _runner is None:
            _runner = Runner()
            events.substitute("run", _runner.wrap_run)
            events.substitute("make_callable", _runner.wrap_make_callable)
            patch(
                close=_runner.wrap_close,
                extend=_runner.wrap_extend,
                restrict=_runner.wrap_restrict,
            )
        if heal and _runner.healer is None:
            _runner.healer = Healer()
            patch(get_seed=_runner.healer.wrap_get_seed)
            atexit.register(_runner.healer.ledger.print_report)
    except (AttributeError, ImportError, KeyError, GraphrtError) as error:
        uninstall()
        warnings.warn(
            f"graphrt cannot speed up this version of TensorFlow ({error!r}), so Session.run is left as "
            "it is and no loop is healed.",
            stacklevel=2,
        )


def uninstall() -> None:
    global _runner
    events.substitute("run", None)
    events.substitute("make_callable", None)
    while _patches:
        _patches.pop().remove()
    if _runner is not None and _runner.healer is not None:
        atexit.unregister(_runner.healer.ledger.print_report)
    _runner = None
