"""Calls that a Python process makes before its script, and how they reach child processes.

The calls travel in an environment variable. A folder on PYTHONPATH holds a sitecustomize module that makes them, so
they survive spawn, subprocess, shells and mpirun alike, and no installed file changes.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from graphrt._patching import hooks, names
from graphrt._patching.patches import patch

VARIABLE = "GRAPHRT_STARTUP"
BOOT_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_boot")

_inherited: list[Startup] = []


class Startup(NamedTuple):
    """A call to make at start-up: Startup("graphrt.guard.watch:start", {"limit": 5}, after_import="tensorflow")."""

    target: str  # "package.module:function"
    arguments: Mapping[str, Any] = {}  # Keyword arguments; JSON values only.
    after_import: str | None = None  # Wait until this module is imported, so a script without it pays nothing.
    inherit: bool = True  # Also make the call in new child interpreters. (A fork copies the process in any case.)


def legacy(tf: int, gym: str, numpy: int = 1, heal: bool = False) -> Startup:
    return Startup("graphrt.legacy:enable_legacy", {"tf": tf, "gym": gym, "numpy": numpy, "heal": heal})


def environment(calls: Iterable[Startup], base: Mapping[str, str]) -> dict[str, str]:
    """`base`, with what makes a new interpreter of this installation make `calls`."""
    others = [path for path in base.get("PYTHONPATH", "").split(os.pathsep) if path != BOOT_FOLDER]
    return {
        **base,
        "PYTHONPATH": os.pathsep.join([BOOT_FOLDER, *others] if any(others) else [BOOT_FOLDER]),
        VARIABLE: json.dumps({"prefix": os.path.realpath(sys.prefix), "calls": list(calls)}),
    }


def begin(encoded_calls: list[list[Any]]) -> None:
    """Make the calls that the parent process asked for."""
    calls = [Startup(*fields) for fields in encoded_calls]
    pass_to_children(*(call for call in calls if call.inherit))
    for call in calls:
        make(call)


def make(call: Startup) -> None:
    if call.after_import is None:
        names.load(call.target)(**call.arguments)
    else:
        hooks.after_import(call.after_import, lambda _: make(call._replace(after_import=None)))


def pass_to_children(*calls: Startup) -> None:
    if not _inherited:
        patch("subprocess:Popen", "__init__", wrap=_cover_own_environments)
    _inherited.extend(call for call in calls if call not in _inherited)
    os.environ.update(environment(_inherited, {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}))


def _cover_own_environments(original: Callable[..., None]) -> Callable[..., None]:
    """A script that sets PYTHONPATH, or passes env=, would otherwise start its children without the layer."""

    def __init__(self: object, *args: Any, **kwargs: Any) -> None:
        given = kwargs.get("env")
        env = {os.fsdecode(key): os.fsdecode(value) for key, value in (os.environ if given is None else given).items()}
        has_boot = BOOT_FOLDER in env.get("PYTHONPATH", "").split(os.pathsep)
        env_is_positional = len(args) > 10
        if not (has_boot and VARIABLE in env) and not env_is_positional:
            kwargs["env"] = environment(_inherited, env)
        original(self, *args, **kwargs)

    return __init__
