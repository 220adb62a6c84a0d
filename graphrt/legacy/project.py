"""What a project adds to the legacy layer: its own packages."""

from __future__ import annotations

import os

from graphrt._patching import startup
from graphrt.legacy.packages import folder


def startup_calls(*places: str) -> list[startup.Startup]:
    """The calls for the project that holds the first of `places` (files or folders), to make before the layer's."""
    folders = [place if os.path.isdir(place) else os.path.dirname(os.path.realpath(place)) for place in places]
    packages = folder.find(*folders)
    return [startup.Startup(f"{folder.__name__}:activate", {"packages": packages})] if packages else []


def enter(*places: str) -> None:
    """Make those calls in this process, and in the Python processes that it starts."""
    for call in startup_calls(*places):
        folder.activate(**call.arguments)
        startup.pass_to_children(call)
