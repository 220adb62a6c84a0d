"""Which gym is in use, and the files that it borrows from other releases."""

from __future__ import annotations

import importlib.util
import os
from types import ModuleType

from graphrt import _vendor
from graphrt._patching import hooks

# The release for each convention, and a file by which to know an installed gym that speaks it too.
OURS = {"0.15": ("gym-0.15.7", "envs/classic_control/rendering.py"), "0.25": ("gym-0.25.2", "")}


def version(gym: ModuleType) -> str:
    return str(getattr(gym, "__version__", None) or gym.version.VERSION)


def number(gym: ModuleType) -> tuple[int, ...]:
    return tuple(int(part) for part in version(gym).split(".")[:2])


def convention_of(release: tuple[int, ...]) -> str:
    return "0.15" if release < (0, 22) else "0.25" if release < (0, 26) else "0.26"


def borrow(module: str, release: str, file: str) -> None:
    """Make `import module` run a file of another release."""
    path = os.path.join(_vendor.folder(release), file)
    hooks.choose_spec(lambda name, found: found or importlib.util.spec_from_file_location(name, path), module)
