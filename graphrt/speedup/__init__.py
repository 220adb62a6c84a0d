"""A faster Session.run, and healing of loops that build ops. Importing this patches nothing."""

from __future__ import annotations


def speed_up(heal: bool = False) -> None:
    """Make Session.run faster in this process, as `graphrt run` does. It lasts until the process ends.

    heal: also keep loops that build ops flat in time and memory, as `graphrt run` does by default.
    """
    from graphrt._patching import hooks
    from graphrt.speedup import switch

    hooks.after_import("tensorflow", lambda tensorflow: switch.turn_on(heal))
