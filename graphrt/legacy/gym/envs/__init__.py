"""The envs that came with gym: those still there, taught the old conventions, and those that are gone."""

# Unpickling may import a module of this folder before gym. gym must be restored before that module is half run.
import gym  # noqa: F401
