"""The Atari env of ale-py 0.7 and 0.8, in the convention of the gym in use. Today's serves gymnasium only."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import gym
import numpy as np

from graphrt.legacy.gym import releases
from graphrt.legacy.gym.atari_py import ale_py, get_game_path
from graphrt.legacy.gym.drawing import screen

ACTION_MEANING = {action.value: name for name, action in ale_py.Action.__members__.items()}
_KEYS = {"UP": "w", "DOWN": "s", "LEFT": "a", "RIGHT": "d", "FIRE": " "}
_GIVES_FIVE_VALUES = releases.number(gym) >= (0, 26)


class AtariEnv(gym.Env, gym.utils.EzPickle):
    metadata = {"render.modes": ["human", "rgb_array"], "render_modes": ["human", "rgb_array"], "render_fps": 30}

    def __init__(
        self, game: str = "pong", mode: int | None = None, difficulty: int | None = None, obs_type: str = "rgb",
        frameskip: int | tuple[int, int] = 4, repeat_action_probability: float = 0.25, full_action_space: bool = False,
        max_num_frames_per_episode: int | None = None, render_mode: str | None = None,
    ) -> None:
        gym.utils.EzPickle.__init__(
            self, game, mode, difficulty, obs_type, frameskip, repeat_action_probability, full_action_space,
            max_num_frames_per_episode, render_mode,
        )
        if obs_type not in ("image", "rgb", "grayscale", "ram"):
            raise gym.error.Error(f"obs_type must be 'image', 'rgb', 'grayscale' or 'ram', not {obs_type!r}.")
        if np.min(frameskip) < 1:
            raise gym.error.Error(f"frameskip must be a positive count or a range of them, not {frameskip!r}.")
        self.game, self.game_path = game, get_game_path(game)
        self.game_mode, self.game_difficulty = mode, difficulty
        self.frameskip = self._frameskip = frameskip
        self._obs_type, self.render_mode = obs_type, render_mode
        self._screen = screen.Screen(screen.REFRESH_RATE if render_mode == "human" else 0)

        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        self.ale = ale_py.ALEInterface()
        self.ale.setFloat("repeat_action_probability", repeat_action_probability)
        self.ale.setInt("max_num_frames_per_episode", max_num_frames_per_episode or 0)
        self.seed()
        self._action_set = self.ale.getLegalActionSet() if full_action_space else self.ale.getMinimalActionSet()
        self.action_space = gym.spaces.Discrete(len(self._action_set))
        self.observation_space = gym.spaces.Box(0, 255, self._get_obs().shape, np.uint8)

    def seed(self, seed: int | None = None) -> list[int]:
        seeds: list[int] = np.random.SeedSequence(seed).generate_state(2).tolist()
        self.np_random = np.random.default_rng(seeds[0])
        self.ale.setInt("random_seed", int(np.uint32(seeds[1]).astype(np.int32)))
        self.ale.loadROM(self.game_path)  # The emulator reads its seed only here.
        self._choose("mode", self.game_mode, self.ale.getAvailableModes(), self.ale.setMode)
        self._choose("difficulty", self.game_difficulty, self.ale.getAvailableDifficulties(), self.ale.setDifficulty)
        return seeds

    def _choose(self, setting: str, value: int | None, available: Sequence[int], apply: Callable[[int], None]) -> None:
        if value is not None:
            if value not in available:
                raise gym.error.Error(f"The {setting} of {self.game} must be one of {list(available)}, not {value!r}.")
            apply(value)

    def reset(self, *, seed: int | None = None, return_info: bool = False, options: object = None) -> object:
        seeded = {} if seed is None else {"seeds": tuple(self.seed(seed))}
        self.ale.reset_game()
        observation = self._get_obs()
        return (observation, {**self._get_info(), **seeded}) if return_info or _GIVES_FIVE_VALUES else observation

    def step(self, action: int) -> tuple[object, ...]:
        # An array of one element was a valid index in old NumPy.
        pressed = self._action_set[np.asarray(action).item()]
        frames = self.np_random.integers(*self.frameskip) if isinstance(self.frameskip, Sequence) else self.frameskip
        reward = 0.0
        for _ in range(frames):
            reward += self.ale.act(pressed)
            if self.render_mode == "human":
                self._show()
        over, cut_short = self.ale.game_over(with_truncation=False), self.ale.game_truncated()
        ending = (over, cut_short) if _GIVES_FIVE_VALUES else (over or cut_short,)
        return self._get_obs(), reward, *ending, self._get_info()

    def _get_obs(self) -> np.ndarray:
        if self._obs_type == "grayscale":
            return np.squeeze(self.ale.getScreenGrayscale())
        return np.asarray(self.ale.getRAM() if self._obs_type == "ram" else self.ale.getScreenRGB())

    def _get_info(self) -> dict[str, int]:
        frames = {"episode_frame_number": self.ale.getEpisodeFrameNumber(), "frame_number": self.ale.getFrameNumber()}
        return {"lives": self.ale.lives(), **frames}

    def _show(self) -> None:
        if screen.can_show():
            self._screen.show(self.ale.getScreenRGB())

    def render(self, mode: str | None = None) -> np.ndarray | None:
        if _GIVES_FIVE_VALUES and self.render_mode is None:
            raise gym.error.Error("Under gym 0.26, render() needs gym.make(..., render_mode='human' or 'rgb_array').")
        if "rgb_array" in f"{mode} {self.render_mode}":
            return np.asarray(self.ale.getScreenRGB())
        if self.render_mode != "human":
            self._show()
        return None

    def close(self) -> None:
        self._screen.close()

    def get_action_meanings(self) -> list[str]:
        return [ACTION_MEANING[action.value] for action in self._action_set]

    def get_keys_to_action(self) -> dict[tuple[int, ...], int]:
        return {
            tuple(sorted(ord(key) for word, key in _KEYS.items() if word in meaning)): index
            for index, meaning in enumerate(self.get_action_meanings())
        }

    def clone_state(self, include_rng: bool = False) -> ale_py.ALEState:
        return self.ale.cloneState(include_rng=include_rng)

    def clone_full_state(self) -> ale_py.ALEState:
        return self.clone_state(include_rng=True)

    def restore_state(self, state: ale_py.ALEState) -> None:
        self.ale.restoreState(state)

    restore_full_state = restore_state
