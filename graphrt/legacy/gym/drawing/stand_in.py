"""Decides who gets our pyglet."""

from __future__ import annotations

import importlib.util
from importlib.machinery import ModuleSpec
from pathlib import Path

from graphrt._patching import hooks
from graphrt._patching.callers import IS_OLD, importer
from graphrt.legacy.gym.drawing import screen


def install() -> None:
    hooks.choose_spec(_choose, "pyglet")


def _choose(name: str, installed: ModuleSpec | None) -> ModuleSpec | None:
    """A real pyglet 1 is left alone if it has a display. pyglet 2 has none of the calls that gym makes."""
    is_pyglet_1 = installed is not None and Path(installed.origin or "").with_name("gl").joinpath("glu.py").exists()
    if (is_pyglet_1 and not screen.is_headless()) or not IS_OLD[importer().f_code.co_filename]:
        return installed
    ours = Path(__file__).with_name("pyglet.py")
    return importlib.util.spec_from_file_location(name, ours, submodule_search_locations=[])
