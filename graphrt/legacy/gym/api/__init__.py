"""gym's base classes, spaces, registry, wrappers and vector envs, as they were before 0.26."""

# Unpickling may import a module of this folder before gym. gym must be restored before that module is half run.
import gym  # noqa: F401
