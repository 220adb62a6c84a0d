"""A runtime for TensorFlow 1 graph-mode code. Importing it loads neither TensorFlow nor gym."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from graphrt import _process
from graphrt.errors import GraphGrowthError, GraphGrowthWarning, GraphrtError

if TYPE_CHECKING:
    from graphrt.envs import stack_frames, wrap
    from graphrt.envs.sources import Info, LastAction, LastReward, Output, Previous
    from graphrt.guard.scope import allow_growth, finalize_graph
    from graphrt.legacy import enable_legacy
    from graphrt.loading.encoder import Encoder
    from graphrt.loading.load import load_encoder
    from graphrt.runtime.core import Runtime
    from graphrt.spec import Spec
    from graphrt.speedup import speed_up

_LAZY_NAMES: dict[str, str] = {
    "Encoder": "graphrt.loading.encoder",
    "Runtime": "graphrt.runtime.core",
    "Spec": "graphrt.spec",
    "load_encoder": "graphrt.loading.load",
    "Info": "graphrt.envs.sources",
    "LastAction": "graphrt.envs.sources",
    "LastReward": "graphrt.envs.sources",
    "Output": "graphrt.envs.sources",
    "Previous": "graphrt.envs.sources",
    "speed_up": "graphrt.speedup",
    "stack_frames": "graphrt.envs",
    "wrap": "graphrt.envs",
    "allow_growth": "graphrt.guard.scope",
    "finalize_graph": "graphrt.guard.scope",
    "enable_legacy": "graphrt.legacy",
    "load_ipython_extension": "graphrt.legacy.notebooks.extension",  # For `%load_ext graphrt`.
}

__all__ = [
    "Encoder",
    "Runtime",
    "Spec",
    "load_encoder",
    "speed_up",
    "stack_frames",
    "wrap",
    "Info",
    "LastAction",
    "LastReward",
    "Output",
    "Previous",
    "GraphGrowthError",
    "GraphGrowthWarning",
    "GraphrtError",
    "allow_growth",
    "enable_legacy",
    "finalize_graph",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY_NAMES and name != "preprocessing":
        raise AttributeError(f"module 'graphrt' has no attribute {name!r}")
    from graphrt._process import collector_paused

    path = _LAZY_NAMES.get(name, "graphrt.preprocessing")
    if not path.startswith(("graphrt.guard", "graphrt.legacy", "graphrt.speedup")):
        _process.ask_for_own_pools()
    with collector_paused():
        module = importlib.import_module(path)
    value = globals()[name] = module if name == "preprocessing" else getattr(module, name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
