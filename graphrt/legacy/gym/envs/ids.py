"""The ids that gym has retired or moved to other packages, with the settings that they had."""

from __future__ import annotations

import importlib.util
import itertools
import re
from pathlib import Path
from typing import Any

import gym
from gym.envs import registration

from graphrt._patching.missing import unsupported
from graphrt.legacy.gym import convention
from graphrt.legacy.gym.old_names import NO_ROBOTICS

# id: entry point under gym.envs, step limit, reward threshold, keywords
_CLASSIC: dict[str, tuple[str, int | None, float | None, dict[str, Any]]] = {
    "Pendulum-v0": ("classic_control:PendulumEnv", 200, None, {}),
    "Pendulum-v1": ("classic_control.pendulum:PendulumEnvV1", 200, None, {}),
    "Blackjack-v0": ("toy_text:BlackjackEnv", None, None, {}),
    "FrozenLake-v0": ("toy_text:FrozenLakeEnv", 100, 0.78, {"map_name": "4x4"}),
    "FrozenLake8x8-v0": ("toy_text:FrozenLakeEnv", 200, 0.99, {"map_name": "8x8"}),
    "GuessingGame-v0": ("toy_text:GuessingGame", 200, None, {}),
    "HotterColder-v0": ("toy_text:HotterColder", 200, None, {}),
    "KellyCoinflip-v0": ("toy_text:KellyCoinflipEnv", None, 246.61, {}),
    "KellyCoinflipGeneralized-v0": ("toy_text:KellyCoinflipGeneralizedEnv", None, None, {}),
    "NChain-v0": ("toy_text:NChainEnv", 1000, None, {}),
    "Roulette-v0": ("toy_text:RouletteEnv", 100, None, {}),
    "Taxi-v2": ("toy_text.taxi:taxi_v2", 200, 8, {}),
    "Copy-v0": ("algorithmic:CopyEnv", 200, 25.0, {}),
    "DuplicatedInput-v0": ("algorithmic:DuplicatedInputEnv", 200, 9.0, {}),
    "RepeatCopy-v0": ("algorithmic:RepeatCopyEnv", 200, 75.0, {}),
    "Reverse-v0": ("algorithmic:ReverseEnv", 200, 25.0, {}),
    "ReversedAddition-v0": ("algorithmic:ReversedAdditionEnv", 200, 25.0, {"rows": 2}),
    "ReversedAddition3-v0": ("algorithmic:ReversedAdditionEnv", 200, 25.0, {"rows": 3}),
    "BipedalWalker-v2": ("box2d.bipedal_walker:BipedalWalkerV2", 1600, 300, {}),
    "BipedalWalkerHardcore-v2": ("box2d.bipedal_walker:BipedalWalkerV2", 2000, 300, {"hardcore": True}),
    "CarRacing-v0": ("box2d:CarRacing", 1000, 900, {}),
    "CarRacing-v1": ("box2d:CarRacing", 1000, 900, {"lap_complete_percent": 0.95}),
    "CarRacing-v2": ("box2d:CarRacing", 1000, 900, {"lap_complete_percent": 0.95, "verbose": 0}),
}

# Scripts pick out families by the module in the entry point, which was the package: "gym.envs.box2d:LunarLander".
_FAMILY_MODULE = re.compile(r"^(gym\.envs\.(?:classic_control|toy_text|box2d))\.\w+:")

_ATARI_GAMES = """
    adventure air_raid alien amidar assault asterix asteroids atlantis bank_heist battle_zone beam_rider berzerk
    bowling boxing breakout carnival centipede chopper_command crazy_climber defender demon_attack double_dunk
    elevator_action enduro fishing_derby freeway frostbite gopher gravitar hero ice_hockey jamesbond journey_escape
    kangaroo krull kung_fu_master montezuma_revenge ms_pacman name_this_game phoenix pitfall pong pooyan private_eye
    qbert riverraid road_runner robotank seaquest skiing solaris space_invaders star_gunner tennis time_pilot
    tutankham up_n_down venture video_pinball wizard_of_wor yars_revenge zaxxon
"""
_HALF_AN_HOUR = 108_000  # In frames.

_LOST = {
    r"(Fetch|Hand(Reach|Manipulate))\w*-v[01]": NO_ROBOTICS,
    r"(Ant|HalfCheetah|Hopper|Humanoid\w*|Inverted\w+|Reacher|Swimmer|Walker2d)-v1|Pusher-v0": (
        "It needs MuJoCo 1.31. The same name with -v4 runs on the mujoco package, with slightly different physics."
    ),
    r"(Striker|Thrower)-v\d|(CubeCrash\w*|MemorizeDigits|Go\d+x\d+|Hex9x9)-v0": (
        "Copy the env's file from the gym release that had it into your project, and register it."
    ),
}


def refuse_if_lost(id: str) -> None:
    for pattern, way_forward in _LOST.items():
        if re.fullmatch(pattern, id):
            raise gym.error.DeprecatedEnv(str(unsupported(f"The env {id}", way_forward)))


def restore() -> None:
    if convention.is_classic():
        for spec in registration.registry.values():
            if isinstance(spec.entry_point, str):
                spec.entry_point = _FAMILY_MODULE.sub(r"\1:", spec.entry_point)
        for id, (entry_point, limit, threshold, kwargs) in _CLASSIC.items():
            _add(id, entry_point, kwargs, max_episode_steps=limit, reward_threshold=threshold)
    _register_atari()


def _add(id: str, entry_point: str, kwargs: dict[str, Any], **settings: Any) -> None:
    # Not through gym.register, which searches the whole registry each time.
    registration.registry[id] = registration.EnvSpec(id, f"gym.envs.{entry_point}", kwargs=kwargs, **settings)


def _add_atari(id: str, game: str, ram: bool, limit: int, **kwargs: Any) -> None:
    picture = "image" if convention.is_classic() else "rgb"
    kwargs.update(game=game, obs_type="ram" if ram else picture)
    name = game.title().replace("_", "") + ("-ram" if ram else "")
    if convention.version == "0.26":  # ale-py 0.8 left the limit to the emulator.
        _add(id.format(name), "atari:AtariEnv", {**kwargs, "max_num_frames_per_episode": _HALF_AN_HOUR})
    else:
        _add(id.format(name), "atari:AtariEnv", kwargs, max_episode_steps=limit)


def _register_atari() -> None:
    for game, ram, version in itertools.product(_ATARI_GAMES.split(), (False, True), (0, 4)):
        skip = 3 if game == "space_invaders" else 4  # Its shots are invisible on every fourth frame.
        for flavour, frameskip, limit in (
            ("", (2, 5), 100_000 if version else 10_000),
            ("Deterministic", skip, 100_000),
            ("NoFrameskip", 1, skip * 100_000),
        ):
            settings = {"frameskip": frameskip, "repeat_action_probability": 0.0 if version else 0.25}
            _add_atari(f"{{}}{flavour}-v{version}", game, ram, limit, **settings)
    for game, ram in itertools.product(_installed_games(), (False, True)):
        _add_atari("ALE/{}-v5", game, ram, _HALF_AN_HOUR // 4, frameskip=4, repeat_action_probability=0.25)


def _installed_games() -> list[str]:
    """Without importing ale-py, which would load gymnasium. If it is missing, make() will say so."""
    found = importlib.util.find_spec("ale_py")
    folders = found.submodule_search_locations or () if found else ()
    return sorted({*_ATARI_GAMES.split(), *(rom.stem for folder in folders for rom in Path(folder).glob("roms/*.bin"))})
