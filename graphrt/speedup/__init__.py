"""A faster Session.run, and healing of loops that build ops. Importing this patches nothing."""

from __future__ import annotations


def speed_up(heal: bool = False) -> None:
    """Make Session.run faster in this process, as `graphrt run` does. It lasts until the process ends.

    heal: also keep loops that build ops at a flat time per step, as `graphrt run --heal` does.
    """
    import wrapt

    def install(tensorflow: object) -> None:
        from graphrt.speedup import hooks

        hooks.install(heal)

    wrapt.register_post_import_hook(install, "tensorflow")
