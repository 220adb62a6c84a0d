"""The -v2 and -v3 robots need mujoco_py, which rarely builds today. Their -v4 versions stand in, with a notice."""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import Any

import gym

from graphrt.legacy.gym.envs.window import say_once

# MuJoCo 3 cannot load these of gym's models (or, for the pusher, finds its puck lighter than air).
# gymnasium ships the same robots, converted.
_CONVERTED = {
    "hopper.xml": "hopper.xml", "pusher.xml": "pusher_v5.xml", "swimmer.xml": "swimmer.xml",
    "walker2d.xml": "walker2d.xml",
}


def stand_in(spec: Any) -> Any:
    """The spec to make in place of `spec`, under the same id."""
    is_old_robot = str(spec.entry_point).startswith("gym.envs.mujoco") and "_v4:" not in spec.entry_point
    newer = gym.envs.registry.get(f"{spec.name}-v4") if is_old_robot else None
    if newer is None or importlib.util.find_spec("mujoco_py"):
        return spec
    if not importlib.util.find_spec("mujoco"):
        raise gym.error.DependencyNotInstalled(f"{spec.id} needs MuJoCo. Run: pip install 'graphrt[mujoco]'")
    say_once(
        f"{spec.id} needs mujoco_py, which is not installed, so {newer.id} runs in its place. "
        "The spaces are the same; the physics, and so the scores, differ somewhat."
    )
    kwargs = {"use_contact_forces": True} if spec.name == "Ant" else {}  # v4 leaves them out of the observation.
    return gym.envs.registration.EnvSpec(
        spec.id, newer.entry_point, kwargs={**kwargs, **spec.kwargs}, max_episode_steps=spec.max_episode_steps,
        reward_threshold=spec.reward_threshold,
    )


def restore(module: Any) -> None:
    load = module.MujocoEnv._initialize_simulation

    def _initialize_simulation(self: Any) -> None:
        path = Path(self.fullpath)
        gymnasium = importlib.util.find_spec("gymnasium")
        is_outdated = path.name in _CONVERTED and path.parent == Path(module.__file__).with_name("assets")
        if is_outdated and gymnasium and gymnasium.origin:
            converted = Path(gymnasium.origin).parent / "envs/mujoco/assets" / _CONVERTED[path.name]
            self.fullpath = str(converted if converted.is_file() else path)
        load(self)

    module.MujocoEnv._initialize_simulation = _initialize_simulation
