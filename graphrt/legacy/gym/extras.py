"""The error for a simulator that is not installed."""

from __future__ import annotations

import importlib.util

import gym


class _Missing(gym.error.DependencyNotInstalled, ImportError):
    """Old code catches the one or the other."""


def require(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise _Missing(f"This env needs {module}. Run: pip install 'graphrt[{extra}]'")
