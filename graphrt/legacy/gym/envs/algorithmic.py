"""gym.envs.algorithmic: read symbols under a moving head, and write the answer one symbol at a time."""

from __future__ import annotations

import collections
from typing import Any

from gym.spaces import Discrete, Tuple

from graphrt.legacy.gym.envs.games import Game

_MOVES = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


class AlgorithmicEnv(Game):
    """An action is (move, whether to write, symbol). Inputs grow as the agent masters them."""

    metadata = {"render.modes": ["human", "ansi"]}
    MOVEMENTS = ["left", "right"]
    MIN_REWARD_SHORTFALL_FOR_PROMOTION = -1.0
    last = 10  # How many episodes in a row must be that good.

    def __init__(self, base: int = 10, chars: bool = False, starting_min_length: int = 2) -> None:
        super().__init__()
        self.base, self.min_length = base, starting_min_length
        self.charmap = [chr(ord("A") + symbol) if chars else str(symbol) for symbol in range(base)] + [" "]
        self.action_space = Tuple([Discrete(len(self.MOVEMENTS)), Discrete(2), Discrete(base)])
        self.observation_space = Discrete(base + 1)
        self.reward_shortfalls: collections.deque[float] = collections.deque(maxlen=self.last)
        self._deal()

    def generate_input_data(self, size: int) -> list[Any]:
        return [self.np_random.randint(self.base) for _ in range(size)]

    def target_from_input_data(self, input_data: list[Any]) -> list[int]:
        raise NotImplementedError

    @property
    def input_width(self) -> int:
        return len(self.input_data)

    @property
    def time_limit(self) -> int:
        return self.input_width + len(self.target) + 4

    def _deal(self) -> None:
        self.input_data = self.generate_input_data(self.min_length + self.np_random.randint(3))
        self.target = self.target_from_input_data(self.input_data)
        self._columns = [cell if isinstance(cell, list) else [cell] for cell in self.input_data]
        self._head = (0, 0)
        self.time = self.write_head_position = 0
        self.episode_total_reward = 0.0

    def _symbol_at(self, column: int, row: int) -> int:
        inside = 0 <= column < len(self._columns) and 0 <= row < len(self._columns[column])
        return int(self._columns[column][row]) if inside else self.base

    def reset(self) -> int:
        recent = self.reward_shortfalls
        recent.append(self.episode_total_reward - len(self.target))
        if len(recent) == self.last and min(recent) >= self.MIN_REWARD_SHORTFALL_FOR_PROMOTION and self.min_length < 30:
            self.min_length += 1
            recent.clear()
        self._deal()
        return self._symbol_at(*self._head)

    def step(self, action: Any) -> Any:
        self._check(action)
        move, writes, symbol = action
        reward, done = 0.0, False
        if writes:
            right = self.target[self.write_head_position:][:1] == [symbol]
            self.write_head_position += 1
            reward, done = 1.0 if right else -0.5, not right or self.write_head_position >= len(self.target)
        across, down = _MOVES[self.MOVEMENTS[move]]
        self._head = (self._head[0] + across, self._head[1] + down)
        self.time += 1
        if self.time > self.time_limit:
            reward, done = -1.0, True
        self.episode_total_reward += reward
        return self._symbol_at(*self._head), reward, done, {}

    def render(self, mode: str = "human") -> str | None:
        def cell(column: int, row: int) -> str:
            symbol = self.charmap[self._symbol_at(column, row)]
            return f"[{symbol}]" if (column, row) == self._head else f" {symbol} "

        columns = range(-1, self.input_width + 1)
        lines = ["input  " + "".join(cell(column, row) for column in columns) for row in range(len(self._columns[0]))]
        lines.append("target " + "".join(self.charmap[symbol] for symbol in self.target))
        lines.append(f"step {self.time}, {self.write_head_position} written, reward {self.episode_total_reward}\n")
        if mode == "ansi":
            return "\n".join(lines)
        print("\n".join(lines))
        return None


TapeAlgorithmicEnv = AlgorithmicEnv


class GridAlgorithmicEnv(AlgorithmicEnv):
    MOVEMENTS = list(_MOVES)

    def __init__(self, rows: int, *args: Any, **kwargs: Any) -> None:
        self.rows = rows
        super().__init__(*args, **kwargs)

    def generate_input_data(self, size: int) -> list[Any]:
        return [AlgorithmicEnv.generate_input_data(self, self.rows) for _ in range(size)]


class CopyEnv(AlgorithmicEnv):
    def __init__(self, base: int = 5, chars: bool = True) -> None:
        super().__init__(base, chars)

    def target_from_input_data(self, input_data: list[Any]) -> list[int]:
        return input_data


class RepeatCopyEnv(CopyEnv):
    MIN_REWARD_SHORTFALL_FOR_PROMOTION, last = -0.1, 50

    def target_from_input_data(self, input_data: list[Any]) -> list[int]:
        return [*input_data, *input_data[::-1], *input_data]


class ReverseEnv(AlgorithmicEnv):
    MIN_REWARD_SHORTFALL_FOR_PROMOTION, last = -0.1, 50

    def __init__(self, base: int = 2) -> None:
        super().__init__(base, chars=True, starting_min_length=1)

    def target_from_input_data(self, input_data: list[Any]) -> list[int]:
        return input_data[::-1]


class DuplicatedInputEnv(AlgorithmicEnv):
    def __init__(self, duplication: int = 2, base: int = 5) -> None:
        self.duplication = duplication
        super().__init__(base, chars=True)

    def generate_input_data(self, size: int) -> list[Any]:
        symbols = super().generate_input_data(max(size // self.duplication, 1))
        return [symbol for symbol in symbols for _ in range(self.duplication)]

    def target_from_input_data(self, input_data: list[Any]) -> list[int]:
        return input_data[::self.duplication]


class ReversedAdditionEnv(GridAlgorithmicEnv):
    """Each row is a number with its lowest digit first. The answer is their sum."""

    def __init__(self, rows: int = 2, base: int = 3) -> None:
        super().__init__(rows, base)

    def target_from_input_data(self, input_data: list[Any]) -> list[int]:
        total = sum(sum(column) * self.base**place for place, column in enumerate(input_data))
        digits = [total // self.base**place % self.base for place in range(len(input_data))]
        carry = total // self.base ** len(input_data)
        return [*digits, carry] if carry else digits

    @property
    def time_limit(self) -> int:
        return 2 * self.input_width + 4
