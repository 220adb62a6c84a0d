"""The atari_py package, on ale-py."""

from __future__ import annotations

import os
from collections.abc import Callable

import gym
import numpy as np

from graphrt.legacy.gym import extras

extras.require("ale_py", "atari")

import ale_py  # noqa: E402
import ale_py.roms  # noqa: E402


def list_games() -> list[str]:
    return list(ale_py.roms.get_all_rom_ids())


def get_game_path(game_name: str) -> str:
    if game_name not in list_games():
        raise gym.error.Error(f"ale-py has no game {game_name!r}. Games are named like 'space_invaders'.")
    return str(ale_py.roms.get_rom_path(game_name))


def _filled(buffer: np.ndarray | None, content: np.ndarray) -> np.ndarray:
    if buffer is None:
        return content
    buffer[...] = content.reshape(buffer.shape)
    return buffer


def _taking_bytes(name: str) -> Callable[..., object]:
    def method(self: object, *args: object) -> object:
        arguments = (os.fsdecode(one) if isinstance(one, bytes) else one for one in args)
        return getattr(ale_py.ALEInterface, name)(self, *arguments)

    return method


class ALEInterface(ale_py.ALEInterface):
    """atari_py took bytes for text and integers for actions, and returned the buffers that it filled."""

    def __init__(self) -> None:
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        super().__init__()

    getBool, getFloat, getInt, getString = map(_taking_bytes, ("getBool", "getFloat", "getInt", "getString"))
    setBool, setFloat, setInt, setString = map(_taking_bytes, ("setBool", "setFloat", "setInt", "setString"))
    loadROM, saveScreenPNG = map(_taking_bytes, ("loadROM", "saveScreenPNG"))

    def act(self, action: int, paddle_strength: float = 1.0) -> int:
        return int(super().act(int(getattr(action, "value", action)), paddle_strength))

    def getLegalActionSet(self) -> np.ndarray:
        return np.array([action.value for action in super().getLegalActionSet()], dtype=np.intc)

    def getMinimalActionSet(self) -> np.ndarray:
        return np.array([action.value for action in super().getMinimalActionSet()], dtype=np.intc)

    def getScreenDims(self) -> tuple[int, int]:
        height, width = super().getScreenDims()
        return width, height

    def getScreen(self, screen_data: np.ndarray | None = None) -> np.ndarray:
        return _filled(screen_data, super().getScreen().ravel())

    def getScreenRGB(self, screen_data: np.ndarray | None = None) -> np.ndarray:
        return _filled(screen_data, super().getScreenRGB())

    getScreenRGB2 = getScreenRGB

    def getScreenGrayscale(self, screen_data: np.ndarray | None = None) -> np.ndarray:
        return _filled(screen_data, super().getScreenGrayscale()[:, :, np.newaxis])

    def getRAM(self, ram: np.ndarray | None = None) -> np.ndarray:
        return _filled(ram, super().getRAM())

    def cloneSystemState(self) -> ale_py.ALEState:
        return self.cloneState(include_rng=True)

    restoreSystemState = ale_py.ALEInterface.restoreState

    def encodeState(self, state: ale_py.ALEState) -> np.ndarray:
        return np.frombuffer(state.serialize(), dtype=np.uint8).copy()

    def decodeState(self, serialized: np.ndarray) -> ale_py.ALEState:
        return ale_py.ALEState(np.asarray(serialized, dtype=np.uint8).tobytes())

    def deleteState(self, state: ale_py.ALEState) -> None:
        """Python frees the state now."""

    @staticmethod
    def setLoggerMode(mode: str | int) -> None:
        level = {"info": 0, "warning": 1, "error": 2}[mode] if isinstance(mode, str) else mode
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode(level))
