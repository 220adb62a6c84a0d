"""Old gym: the real release, or the project's own, with what it lacks here. Nothing loads until gym is imported."""

from __future__ import annotations

import functools
import importlib
import os
from types import ModuleType

from graphrt import _vendor
from graphrt._patching import hooks, lazy, names
from graphrt.errors import GraphrtError
from graphrt.legacy.gym import old_names, releases
from graphrt.legacy.gym.drawing import stand_in


def install(convention: str) -> None:
    if convention in releases.OURS:
        hooks.choose_spec(_vendor.chooser(*releases.OURS[convention]), "gym")
    # SDL would turn SIGTERM into an event that nobody reads, so that `kill` does nothing.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    # The notice tells people to port their code, which is what they came here to avoid.
    hooks.after_import("gym_notices.notices", lambda module: module.notices.clear())
    hooks.after_import("ale_py.roms", _name_the_roms)
    hooks.provide_if_missing("mujoco_py", lambda: _load("mujoco_py"))
    names.restore(old_names.PACKAGES)
    stand_in.install()
    if convention == "0.15":
        names.record(old_names.OTHER_RELEASES)
    hooks.after_import("gym", functools.partial(_complete, convention))


def _complete(convention: str, gym: ModuleType) -> None:
    if not hasattr(gym, "Env"):  # The user's own module of that name.
        return
    _check(convention, gym)
    release = releases.number(gym)
    parts = ["ids", "video" if release < (0, 22) else "pygame_envs"]
    if release == (0, 15):
        names.restore(old_names.OTHER_RELEASES)
        parts += ["habits", "spaces", "underscore"]
    for part in parts:
        _load(part).restore(gym)


def _check(convention: str, gym: ModuleType) -> None:
    spoken = releases.convention_of(releases.number(gym))
    if spoken == convention:
        return
    found = f"{gym.__file__} is gym {releases.version(gym)}"
    if not _vendor.is_installed_beside_us(str(gym.__file__)):
        if convention != "0.15":  # With no --gym, the project's own copy decides.
            raise GraphrtError(f"--gym {convention} was asked for, but the project's own {found}. Leave --gym out.")
    elif convention == "0.26":
        raise GraphrtError(f"--gym 0.26 uses the installed gym, but {found}. Run: pip install gym==0.26.2")
    else:
        raise GraphrtError(
            f"gym was imported before the legacy layer was on, and {found}. Call graphrt.enable_legacy() before "
            "importing gym (in a notebook, restart the kernel first)."
        )


def _load(part: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{part}")


def _name_the_roms(roms: ModuleType) -> None:
    """`from ale_py.roms import SpaceInvaders`, as in ale-py 0.7 and 0.8."""
    games = {game.title().replace("_", ""): game for game in roms.get_all_rom_ids()}
    lazy.add(roms, {name: functools.partial(roms.get_rom_path, game) for name, game in games.items()})
