"""gym.envs.atari. ale-py's own env now serves gymnasium only."""

from __future__ import annotations

from typing import Any

import gym
import numpy as np

from graphrt.legacy.gym import convention
from graphrt.legacy.gym.api.seeding import env_random, hash_seed
from graphrt.legacy.gym.envs import adapter, emulator
from graphrt.legacy.gym.envs.emulator import ale_py
from graphrt.legacy.gym.envs.window import SimpleImageViewer, can_show

ACTION_MEANING = {action.value: name for name, action in ale_py.Action.__members__.items()}
_KEYS = {"UP": "w", "DOWN": "s", "LEFT": "a", "RIGHT": "d", "FIRE": " "}
_CLASSIC = convention.is_classic()


@adapter.adapt
class AtariEnv(gym.Env, gym.utils.EzPickle):
    """Follows atari_py under gym 0.15, and ale-py 0.7 and 0.8 under gym 0.25 and 0.26."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 30}
    viewer: Any = None
    _screen_rate = 0

    def __init__(
        self, game: str = "pong", mode: Any = None, difficulty: Any = None,
        obs_type: str = "ram" if _CLASSIC else "rgb", frameskip: Any = (2, 5) if _CLASSIC else 4,
        repeat_action_probability: float = 0.0 if _CLASSIC else 0.25, full_action_space: bool = False,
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
        self.game, self.game_path = game, emulator.get_game_path(game)
        self.game_mode, self.game_difficulty = mode, difficulty
        self.frameskip, self._obs_type, self.render_mode = frameskip, obs_type, render_mode

        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        self.ale: Any = emulator.ALEInterface() if _CLASSIC else ale_py.ALEInterface()
        self.ale.setFloat("repeat_action_probability", repeat_action_probability)
        self.ale.setInt("max_num_frames_per_episode", max_num_frames_per_episode or 0)
        self.seed()
        self._action_set = self.ale.getLegalActionSet() if full_action_space else self.ale.getMinimalActionSet()
        self.action_space = gym.spaces.Discrete(len(self._action_set))
        self.observation_space = gym.spaces.Box(0, 255, self._get_obs().shape, np.uint8)

    _frameskip = property(lambda env: env.frameskip)
    _n_actions = property(lambda env: len(env._action_set))

    def seed(self, seed: Any = None) -> Any:
        if _CLASSIC:
            self.np_random, seed = env_random(seed)
            seeds = [seed, hash_seed(seed + 1) % 2**31]
        else:
            seeds = np.random.SeedSequence(seed).generate_state(2).tolist()
            self.np_random, _ = env_random(seeds[0])
        self.ale.setInt("random_seed", int(np.uint32(seeds[1]).astype(np.int32)))
        self.ale.loadROM(self.game_path)  # The emulator reads its seed only here.
        self._choose("mode", self.game_mode, self.ale.getAvailableModes(), self.ale.setMode)
        self._choose("difficulty", self.game_difficulty, self.ale.getAvailableDifficulties(), self.ale.setDifficulty)
        return seeds

    def _choose(self, setting: str, value: Any, available: Any, apply: Any) -> None:
        if value is not None:
            if value not in available:
                raise gym.error.Error(f"The {setting} of {self.game} must be one of {list(available)}, not {value!r}.")
            apply(value)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        seeded = {} if seed is None else {"seeds": tuple(self.seed(seed))}
        self.ale.reset_game()
        return self._get_obs(), {**self._get_info(), **seeded}

    def step(self, action: Any) -> Any:
        # An array of one element was a valid index in old NumPy.
        pressed = self._action_set[np.asarray(action).item()]
        frames = self.np_random.integers(*self.frameskip) if np.ndim(self.frameskip) else self.frameskip
        reward = 0.0
        for _ in range(frames):
            reward += self.ale.act(pressed)
            if self.render_mode == "human":
                self._show()
        over = self.ale.game_over(with_truncation=False)
        return self._get_obs(), reward, over, self.ale.game_truncated(), self._get_info()

    def _get_image(self) -> Any:
        return self.ale.getScreenRGB()

    def _get_ram(self) -> Any:
        return self.ale.getRAM()

    def _get_obs(self) -> Any:
        if self._obs_type == "grayscale":
            return self.ale.getScreenGrayscale().squeeze()
        return self._get_ram() if self._obs_type == "ram" else self._get_image()

    def _get_info(self) -> dict[str, Any]:
        lives = self.ale.lives()
        if _CLASSIC:  # gym 0.20 renamed the key.
            return {"ale.lives": lives, "lives": lives}
        frames = {"episode_frame_number": self.ale.getEpisodeFrameNumber(), "frame_number": self.ale.getFrameNumber()}
        return {"lives": lives, **frames}

    def _show(self) -> None:
        if can_show():
            self.viewer = self.viewer or SimpleImageViewer(frames_per_second=adapter.SCREEN_RATE)
            self.viewer.imshow(self._get_image())

    def render(self) -> Any:
        if self.render_mode is None:
            raise gym.error.Error("Under gym 0.26, render() needs gym.make(..., render_mode='human' or 'rgb_array').")
        return self._get_image() if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        if self.viewer is not None:
            self.viewer.close()

    def get_action_meanings(self) -> list[str]:
        return [ACTION_MEANING[getattr(action, "value", action)] for action in self._action_set]

    def get_keys_to_action(self) -> dict[tuple[int, ...], int]:
        return {
            tuple(sorted(ord(key) for word, key in _KEYS.items() if word in meaning)): index
            for index, meaning in enumerate(self.get_action_meanings())
        }

    def clone_state(self, include_rng: bool = False) -> Any:
        state = self.ale.cloneState(include_rng=include_rng)
        return self.ale.encodeState(state) if _CLASSIC else state

    def clone_full_state(self) -> Any:
        return self.clone_state(include_rng=True)

    def restore_state(self, state: Any) -> None:
        self.ale.restoreState(self.ale.decodeState(state) if _CLASSIC else state)

    restore_full_state = restore_state


if convention.version == "0.25":  # ale-py 0.7 never took up the five values.
    AtariEnv.step = adapter.returning_done(AtariEnv.step)  # type: ignore[method-assign]
