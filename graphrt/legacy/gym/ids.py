"""The env ids of other releases, and the Atari ids, which left gym in 0.20."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import itertools
import re
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

import gym
from gym.envs import registration

from graphrt._patching import hooks, names
from graphrt._patching.missing import unsupported
from graphrt._patching.patches import patch
from graphrt.legacy.gym import extras, old_names, releases

_HERE = "graphrt.legacy.gym"
_WALKER = "gym.envs.box2d.bipedal_walker_v2:BipedalWalker"
# id: entry point, step limit, reward threshold, keywords
_OTHER_RELEASES: dict[str, tuple[str, int | None, float | None, dict[str, object]]] = {
    "BipedalWalker-v2": (_WALKER, 1600, 300, {}),
    "BipedalWalkerHardcore-v2": (f"{_WALKER}Hardcore", 2000, 300, {}),
    "Blackjack-v1": (f"{_HERE}.later_envs:BlackjackEnv", None, None, {"sab": True}),
    "CarRacing-v1": ("gym.envs.box2d:CarRacing", 1000, 900, {}),
    "FrozenLake-v1": ("gym.envs.toy_text:FrozenLakeEnv", 100, 0.7, {"map_name": "4x4"}),
    "FrozenLake8x8-v1": ("gym.envs.toy_text:FrozenLakeEnv", 200, 0.85, {"map_name": "8x8"}),
    "Pendulum-v1": (f"{_HERE}.later_envs:PendulumEnv", 200, None, {}),
    "Taxi-v2": ("gym.envs.toy_text.taxi_v2:TaxiEnv", 200, 8, {}),
}
_ATARI_GAMES = """
    adventure air_raid alien amidar assault asterix asteroids atlantis bank_heist battle_zone beam_rider berzerk
    bowling boxing breakout carnival centipede chopper_command crazy_climber defender demon_attack double_dunk
    elevator_action enduro fishing_derby freeway frostbite gopher gravitar hero ice_hockey jamesbond journey_escape
    kangaroo krull kung_fu_master montezuma_revenge ms_pacman name_this_game phoenix pitfall pong pooyan private_eye
    qbert riverraid road_runner robotank seaquest skiing solaris space_invaders star_gunner tennis time_pilot
    tutankham up_n_down venture video_pinball wizard_of_wor yars_revenge zaxxon
"""
_HALF_AN_HOUR = 108_000  # In frames.

_NO_ROBOTICS = "These envs are now in the gymnasium-robotics package, under newer ids."
_ROBOTS = r"(Ant|HalfCheetah|Hopper|Humanoid\w*|Inverted\w+|Pusher|Reacher|Swimmer|Walker2d)"
_LOST = {
    rf"{_ROBOTS}-v[01]": "It needs MuJoCo 1.31. The same name with -v2 runs, with slightly different physics.",
    rf"{_ROBOTS}-v4|CarRacing-v2": "It came with gym 0.24 or later. Use `graphrt run --gym 0.25`.",
    r"(Go\d+x\d+|Hex9x9)-v0": old_names.OWN_RELEASE.format("0.9.4"),
}

# Ids that we added. They may be newer than the script, which then has every right to register them itself.
_added: set[str] = set()


def restore(gym: ModuleType) -> None:
    release = releases.number(gym)
    if release == (0, 15):
        for module, source in old_names.BORROWED.items():
            releases.borrow(module, *source)
        for id, (entry_point, limit, threshold, kwargs) in _OTHER_RELEASES.items():
            _add(id, entry_point, kwargs=dict(kwargs), max_episode_steps=limit, reward_threshold=threshold)
        patch(registration.EnvRegistry, "register", wrap=_giving_way)
        patch(registration.EnvRegistry, "spec", wrap=_naming_the_way_forward)
    if release >= (0, 20):
        for module in ("gym.envs.atari", "gym.envs.atari.atari_env", "gym.envs.atari.environment"):
            names.restore([names.Moved(module, f"{_HERE}.atari")])
        _add_earlier_atari()
    if release >= (0, 15):
        for game, ram in itertools.product(_installed_games(), (False, True)):
            _add_atari("ALE/{}-v5", game, ram, _HALF_AN_HOUR // 4, frameskip=4, repeat_action_probability=0.25)
    # Their control of the robots relies on details of MuJoCo 2 that have changed, so they would move wrongly.
    hooks.choose_spec(_refuse_robotics, "gym.envs.robotics")
    hooks.choose_spec(_require_box2d, "gym.envs.box2d")


def _specs() -> dict[str, object]:
    registry = registration.registry
    return registry if isinstance(registry, dict) else registry.env_specs  # type: ignore[no-any-return]


def _add(id: str, entry_point: str, **settings: object) -> None:
    # Not through gym.register, which from 0.22 on searches the whole registry each time.
    if id not in _specs():
        _specs()[id] = registration.EnvSpec(id, entry_point, **settings)
        _added.add(id)


def _giving_way(register: Callable[..., None]) -> Callable[..., None]:
    """A script may register an id that only another release had."""

    def register_id(registry: registration.EnvRegistry, id: str, **kwargs: object) -> None:
        if id in _added and registry is registration.registry:
            _added.remove(id)
            registry.env_specs.pop(id, None)
        register(registry, id, **kwargs)

    return register_id


def _naming_the_way_forward(find: Callable[..., object]) -> Callable[..., object]:
    """The error for an id that cannot be had says what to do."""

    def spec(registry: registration.EnvRegistry, path: str) -> object:
        for pattern, way_forward in _LOST.items() if path not in registry.env_specs else ():
            if re.fullmatch(pattern, path):
                raise gym.error.DeprecatedEnv(str(unsupported(f"The env {path}", way_forward)))
        return find(registry, path)

    return spec


def _refuse_robotics(name: str, found: ModuleSpec | None) -> ModuleSpec | None:
    if importlib.machinery.PathFinder.find_spec("mujoco_py") is None:
        raise gym.error.DependencyNotInstalled(str(unsupported("A Fetch or Hand env", _NO_ROBOTICS)))
    return found


def _require_box2d(name: str, found: ModuleSpec | None) -> ModuleSpec | None:
    """gym advises its own extra, which needs a compiler and SWIG, or says nothing."""
    extras.require("Box2D", "box2d")
    return found


def _add_atari(id: str, game: str, ram: bool, limit: int, **kwargs: object) -> None:
    kwargs.update(game=game, obs_type="ram" if ram else "rgb")
    id = id.format(game.title().replace("_", "") + ("-ram" if ram else ""))
    entry_point = "gym.envs.atari:AtariEnv" if releases.number(gym) >= (0, 20) else f"{_HERE}.atari:AtariEnv"
    if releases.number(gym) >= (0, 26):  # ale-py 0.8 left the limit to the emulator.
        _add(id, entry_point, kwargs={**kwargs, "max_num_frames_per_episode": _HALF_AN_HOUR})
    else:
        _add(id, entry_point, kwargs=kwargs, max_episode_steps=limit)


def _add_earlier_atari() -> None:
    for game, ram, version in itertools.product(_ATARI_GAMES.split(), (False, True), (0, 4)):
        skip = 3 if game == "space_invaders" else 4  # Its shots are invisible on every fourth frame.
        for flavour, frameskip, limit in (
            ("", (2, 5), 100_000 if version else 10_000),
            ("Deterministic", skip, 100_000),
            ("NoFrameskip", 1, skip * 100_000),
        ):
            settings = {"frameskip": frameskip, "repeat_action_probability": 0.0 if version else 0.25}
            _add_atari(f"{{}}{flavour}-v{version}", game, ram, limit, **settings)


def _installed_games() -> list[str]:
    """Without importing ale-py, which would load gymnasium. If it is missing, make() will say so."""
    found = importlib.util.find_spec("ale_py")
    folders = found.submodule_search_locations or () if found else ()
    roms = {rom.stem for folder in folders for rom in Path(folder).glob("roms/*.bin")}
    # These need two players, and the emulator ends the process when it is given one.
    return sorted({*_ATARI_GAMES.split(), *roms} - {"combat", "joust", "maze_craze", "warlords"})
