"""Envs whose rules changed in gym 0.20 and 0.21."""

from __future__ import annotations

import numpy as np
from gym.envs.classic_control import pendulum
from gym.envs.toy_text import blackjack


class PendulumEnv(pendulum.PendulumEnv):
    """Pendulum-v1 limits the speed before it moves, and observes in float32."""

    state: np.ndarray

    def step(self, u: np.ndarray) -> tuple[np.ndarray, float, bool, dict[str, object]]:
        angle, spin = self.state
        torque = self.last_u = np.float64(np.clip(u, -self.max_torque, self.max_torque)[0])
        cost = pendulum.angle_normalize(angle) ** 2 + 0.1 * spin**2 + 0.001 * torque**2
        spin += (3 * self.g / (2 * self.l) * np.sin(angle) + 3.0 / (self.m * self.l**2) * torque) * self.dt
        spin = np.clip(spin, -self.max_speed, self.max_speed)
        self.state = np.array([angle + spin * self.dt, spin])
        return self._get_obs(), -cost, False, {}

    def _get_obs(self) -> np.ndarray:
        return np.asarray(super()._get_obs(), np.float32)


class BlackjackEnv(blackjack.BlackjackEnv):
    """In Blackjack-v1, by Sutton and Barto's rules (`sab`), a natural beats any other 21 and earns no bonus."""

    def __init__(self, natural: bool = False, sab: bool = False) -> None:
        self.sab = sab
        super().__init__(natural and not sab)

    def step(self, action: int) -> tuple[object, float, bool, dict[str, object]]:
        observation, reward, done, info = super().step(action)
        if self.sab and not action and blackjack.is_natural(self.player) and not blackjack.is_natural(self.dealer):
            reward = 1
        return observation, float(reward), done, info
