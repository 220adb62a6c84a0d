"""The small games that gym 0.20 dropped."""

from __future__ import annotations

from typing import Any

import gym
import numpy as np
from gym.spaces import Box, Discrete, Tuple

from graphrt.legacy.gym.envs import adapter


class Game(gym.Env):
    seed = adapter.seed

    def __init__(self) -> None:
        self.seed()

    def _check(self, action: Any) -> None:
        assert self.action_space.contains(action), f"{action!r} is not in {self.action_space}."


class NChainEnv(Game):
    """Action 0 walks towards a large reward at the end of a chain. Action 1 returns to the start for a small one."""

    def __init__(self, n: int = 5, slip: float = 0.2, small: float = 2, large: float = 10) -> None:
        super().__init__()
        self.n, self.slip, self.small, self.large = n, slip, small, large
        self.observation_space, self.action_space = Discrete(n), Discrete(2)
        self.state = 0

    def reset(self) -> int:
        self.state = 0
        return 0

    def step(self, action: Any) -> Any:
        self._check(action)
        slipped = self.np_random.random_sample() < self.slip
        if bool(action) != slipped:
            self.state, reward = 0, self.small
        else:
            last = self.n - 1
            self.state, reward = min(self.state + 1, last), self.large if self.state >= last else 0
        return self.state, reward, False, {}


class RouletteEnv(Game):
    """Bet on zero, on odd or on even by naming such a number. The last action leaves the table."""

    def __init__(self, spots: int = 37) -> None:
        super().__init__()
        self.n = spots + 1
        self.observation_space, self.action_space = Discrete(1), Discrete(self.n)

    def reset(self) -> int:
        return 0

    def step(self, action: Any) -> Any:
        self._check(action)
        spots = self.n - 1
        if action == spots:
            return 0, 0, True, {}
        ball = self.np_random.randint(spots)
        if action == 0:
            return 0, spots - 1.0 if ball == 0 else -1.0, False, {}
        return 0, 1.0 if ball != 0 and (ball - int(action)) % 2 == 0 else -1.0, False, {}


class _HiddenNumber(Game):
    """Observes 0 at first, then 1, 2 or 3 for a guess below, at or above the number."""

    range, guess_max = 1000, 200
    bounds: int

    def __init__(self) -> None:
        super().__init__()
        self.observation_space, self.action_space = Discrete(4), Box(-self.bounds, self.bounds, (1,))
        self.reset()

    def reset(self) -> int:
        self.number = self.np_random.uniform(-self.range, self.range)
        self.guess_count = self.observation = 0
        return 0

    def step(self, action: Any) -> Any:
        self._check(action)
        guess = float(action[0])
        self.guess_count += 1
        self.observation = 2 + int(np.sign(guess - self.number))
        reward, found = self._score(guess)
        done = found or self.guess_count >= self.guess_max
        return self.observation, reward, done, {"number": self.number, "guesses": self.guess_count}

    def _score(self, guess: float) -> tuple[float, bool]:
        raise NotImplementedError


class GuessingGame(_HiddenNumber):
    bounds = 10000

    def _score(self, guess: float) -> tuple[float, bool]:
        found = abs(guess - self.number) < self.range / 100
        return int(found), found


class HotterColder(_HiddenNumber):
    bounds = 2000

    def _score(self, guess: float) -> tuple[float, bool]:
        low, high = sorted(np.array([guess + self.bounds, self.number + self.bounds], np.float32))
        return np.square(low / high), False


class KellyCoinflipEnv(Game):
    """Bet cents on a biased coin. The reward, at the end, is the wealth in dollars."""

    metadata = {"render.modes": ["human"]}

    def __init__(
        self, initial_wealth: float = 25.0, edge: float = 0.6, max_wealth: float = 250.0, max_rounds: int = 300
    ) -> None:
        super().__init__()
        self.initial_wealth = initial_wealth
        self._set_table(edge, max_wealth, max_rounds)
        self.observation_space = Tuple((Box(0, max_wealth, (1,)), Discrete(max_rounds + 1)))

    def _set_table(self, edge: float, max_wealth: float, max_rounds: int) -> None:
        self.edge, self.max_wealth, self.max_rounds = edge, max_wealth, max_rounds
        self.wealth, self.rounds = self.initial_wealth, max_rounds
        self.action_space, self.reward_range = Discrete(int(max_wealth * 100)), (0, max_wealth)

    def reset(self) -> Any:
        self.wealth, self.rounds = self.initial_wealth, self.max_rounds
        return self._get_obs()

    def step(self, action: Any) -> Any:
        stake = min(action / 100.0, self.wealth)
        self._settle(stake if self.np_random.random_sample() < self.edge else -stake)
        done = self.rounds == 0 or not 0.01 <= self.wealth < self.max_wealth
        return self._get_obs(), self.wealth if done else 0.0, done, {}

    def _settle(self, gain: float) -> None:
        self.wealth, self.rounds = min(self.wealth + gain, self.max_wealth), self.rounds - 1

    def _get_obs(self) -> Any:
        return np.array([float(self.wealth)]), self.rounds

    def render(self, mode: str = "human") -> None:
        print(f"${self.wealth:.2f} with {self.rounds} rounds to go")


class KellyCoinflipGeneralizedEnv(KellyCoinflipEnv):
    """The same, with the coin, the cap and the number of rounds drawn anew for each episode."""

    def __init__(
        self, initial_wealth: float = 25.0, edge_prior_alpha: float = 7, edge_prior_beta: float = 3,
        max_wealth_alpha: float = 5.0, max_wealth_m: float = 200.0, max_rounds_mean: float = 300.0,
        max_rounds_sd: float = 25.0, reseed: bool = True,
    ) -> None:
        self.seed()
        self.initial_wealth = float(initial_wealth)
        self._coin_prior = (edge_prior_alpha, edge_prior_beta)
        self._cap_prior = (max_wealth_alpha, max_wealth_m)
        self._rounds_prior = (max_rounds_mean, max_rounds_sd)
        self.reset()

    def reset(self) -> Any:
        edge = self.np_random.beta(*self._coin_prior)
        shape, least = self._cap_prior
        # A generalised Pareto draw, by the inverse of its distribution function.
        cap = round(least + np.expm1(-shape * np.log1p(-self.np_random.random_sample())) / shape)
        self._set_table(edge, float(cap), round(self.np_random.normal(*self._rounds_prior)))
        self.max_ever_wealth = self.wealth
        self.rounds_elapsed = self.wins = self.losses = 0
        counts = (Discrete(self.max_rounds + 1) for _ in range(3))
        self.observation_space = Tuple((Box(0, float(cap), (1,)), *counts, Box(0, float(cap), (1,))))
        return self._get_obs()

    def _settle(self, gain: float) -> None:
        super()._settle(gain)
        self.max_ever_wealth = max(self.max_ever_wealth, self.wealth)
        # gym counted every flip as a win, and agents were trained on that.
        self.wins = self.rounds_elapsed = self.rounds_elapsed + 1

    def _get_obs(self) -> Any:
        wealth, best = np.array([float(self.wealth)]), np.array([float(self.max_ever_wealth)])
        return wealth, self.rounds_elapsed, self.wins, self.losses, best
