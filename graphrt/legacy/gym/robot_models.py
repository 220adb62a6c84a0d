"""gym's MuJoCo models in a form that MuJoCo 3 loads."""

from __future__ import annotations

import importlib.util
from pathlib import Path

# MuJoCo 3 cannot load these (or, for the pusher, finds its puck lighter than air).
# gymnasium ships the same robots, converted.
_CONVERTED = {
    "hopper.xml": "hopper.xml", "pusher.xml": "pusher_v5.xml", "swimmer.xml": "swimmer.xml",
    "walker2d.xml": "walker2d.xml",
}


def loadable(model: str) -> str:
    path, gymnasium = Path(model), importlib.util.find_spec("gymnasium")
    is_outdated = path.name in _CONVERTED and path.parent.parts[-4:] == ("gym", "envs", "mujoco", "assets")
    if is_outdated and gymnasium and gymnasium.origin:
        converted = Path(gymnasium.origin).parent / "envs/mujoco/assets" / _CONVERTED[path.name]
        return str(converted if converted.is_file() else path)
    return model
