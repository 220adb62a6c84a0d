"""A runtime for TensorFlow 1 graph-mode code. Importing it loads neither TensorFlow nor gym."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from graphrt import _process  # noqa: F401
from graphrt.errors import GraphGrowthError, GraphGrowthWarning, GraphrtError

if TYPE_CHECKING:
    from graphrt.accelerate import speed_up
    from graphrt.compat import enable_legacy
    from graphrt.encoders.encoder import Encoder
    from graphrt.encoders.loading import load_encoder
    from graphrt.guard.scope import allow_growth, finalize_graph
    from graphrt.runtime.core import Runtime
    from graphrt.runtime.spec import Spec
    from graphrt.wrappers import stack_frames, wrap

_LAZY_NAMES: dict[str, str] = {
    "Encoder": "graphrt.encoders.encoder",
    "Runtime": "graphrt.runtime.core",
    "Spec": "graphrt.runtime.spec",
    "load_encoder": "graphrt.encoders.loading",
    "speed_up": "graphrt.accelerate",
    "stack_frames": "graphrt.wrappers",
    "wrap": "graphrt.wrappers",
    "allow_growth": "graphrt.guard.scope",
    "finalize_graph": "graphrt.guard.scope",
    "enable_legacy": "graphrt.compat",
}

__all__ = [
    "Encoder",
    "Runtime",
    "Spec",
    "load_encoder",
    "speed_up",
    "stack_frames",
    "wrap",
    "GraphGrowthError",
    "GraphGrowthWarning",
    "GraphrtError",
    "allow_growth",
    "enable_legacy",
    "finalize_graph",
]


def __getattr__(name: str) -> Any:
    if name == "preprocessing":
        return importlib.import_module("graphrt.preprocessing")
    if name not in _LAZY_NAMES:
        raise AttributeError(f"module 'graphrt' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(_LAZY_NAMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
