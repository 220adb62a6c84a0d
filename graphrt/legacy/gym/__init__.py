"""The conventions of older gym releases, on the installed gym 0.26. Nothing loads until gym is imported."""

from __future__ import annotations

import contextlib
import importlib
import os
from collections.abc import Iterator
from typing import Any

from graphrt._patching import hooks, names
from graphrt.errors import GraphrtError
from graphrt.legacy.gym import convention, old_names

# Each of these modules has a restore(). The order matters.
_BEFORE_0_26 = ("api.seeding", "api.core", "api.registry", "api.wrappers", "api.vector")
_PARTS = {"0.15": (*_BEFORE_0_26, "api.spaces", "api.utilities"), "0.25": _BEFORE_0_26, "0.26": ()}
_ENV_FAMILIES = ("classic_control", "toy_text", "box2d")


def install(version: str) -> None:
    convention.version = version
    # gym now draws with SDL, which would turn SIGTERM into an event that nobody reads, so that `kill` does nothing.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    # The notice tells people to port their code, which is what they came here to avoid.
    hooks.after_import("gym_notices.notices", lambda module: module.notices.clear())
    hooks.after_import("ale_py.roms", _name_the_roms)
    names.record(old_names.rows(version))
    names.restore(row for row in old_names.rows(version) if not row.old.startswith("gym."))
    hooks.after_import("gym", _on_import)


def _on_import(gym: Any) -> None:
    found = str(getattr(gym, "__version__", ""))
    if found.startswith("0.26."):
        _restore(gym)
    elif found and convention.of_release(found) != convention.version:
        raise GraphrtError(
            f"graphrt builds the API of gym {convention.version} on gym 0.26, but {gym.__file__} is gym {found}. "
            f"Run `pip install gym==0.26.2`, or use that gym as it is with --gym {convention.of_release(found)}."
        )
    # Otherwise the project has brought its own gym, which is right as it is.


def _restore(gym: Any) -> None:
    version = convention.version
    for part in (*_PARTS[version], "envs.adapter", "envs.ids"):
        importlib.import_module(f"{__name__}.{part}").restore()
    gym.wrappers.LazyFrames.__array__ = _frames_as_array
    gym.__version__ = gym.version.VERSION = convention.RELEASES.get(version, gym.__version__)
    names.restore(row for row in old_names.rows(version) if row.old.startswith("gym."))
    hooks.around_import("gym.envs.box2d", lambda: _naming_our_extra(gym))
    _restore_on_import("gym.envs.mujoco.mujoco_env", "envs.mujoco")
    if version != "0.26":
        _restore_on_import("gym.utils.play", "api.play")
    if convention.is_classic():
        for family in _ENV_FAMILIES:
            _restore_on_import(f"gym.envs.{family}", f"envs.{family}")


@contextlib.contextmanager
def _naming_our_extra(gym: Any) -> Iterator[None]:
    """gym advises its own extra, which needs a compiler and SWIG."""
    try:
        yield
    except gym.error.DependencyNotInstalled:
        raise gym.error.DependencyNotInstalled("This env needs Box2D. Run: pip install 'graphrt[box2d]'") from None


def _frames_as_array(frames: Any, dtype: Any = None, copy: Any = None) -> Any:
    """NumPy 2 passes `copy`, and warns at each step if that is refused."""
    return frames[:].astype(dtype or frames.dtype, copy=False)


def _restore_on_import(name: str, part: str) -> None:
    hooks.after_import(name, lambda module: importlib.import_module(f"{__name__}.{part}").restore(module))


def _name_the_roms(roms: Any) -> None:
    """`from ale_py.roms import SpaceInvaders`, as in ale-py 0.7 and 0.8."""

    def __getattr__(name: str) -> Any:
        for game in roms.get_all_rom_ids():
            if game.title().replace("_", "") == name:
                return roms.get_rom_path(game)
        raise AttributeError(f"module 'ale_py.roms' has no attribute {name!r}")

    vars(roms).setdefault("__getattr__", __getattr__)
