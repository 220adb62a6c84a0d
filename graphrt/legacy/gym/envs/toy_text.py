"""The toy-text envs that gym still has, with gym 0.15's draws and attributes."""

from __future__ import annotations

from typing import Any

from graphrt.legacy.gym.envs.classic_control import resetting
from graphrt.legacy.gym.envs.discrete import DiscreteEnv
from graphrt.legacy.gym.patching import after_init, graft, swapped


def restore(package: Any) -> None:
    for cls in (package.FrozenLakeEnv, package.TaxiEnv, package.CliffWalkingEnv):
        cls.__bases__ = (DiscreteEnv,)
        del cls.step, cls.reset
        after_init(cls, _adopt_tables)
    _restore_blackjack(package.blackjack)
    package.taxi.taxi_v2 = taxi_v2


def _adopt_tables(env: Any) -> None:
    DiscreteEnv.__init__(env, env.observation_space.n, env.action_space.n, env.P, env.initial_state_distrib)


def taxi_v2() -> Any:
    """Taxi before gym 0.15, whose map lacked the wall in the second row."""
    from gym.envs.toy_text import taxi

    rows = list(taxi.MAP)
    rows[2] = rows[3]
    with swapped(taxi, "MAP", rows):
        return taxi.TaxiEnv()


def _restore_blackjack(module: Any) -> None:
    @graft(module.BlackjackEnv)
    class Blackjack:
        # Only for the picture. gym 0.26 draws these from the env's stream, which shifts every later card.
        dealer_top_card_suit = "S"
        dealer_top_card_value_str = property(lambda env: {1: "A", 10: "K"}.get(env.dealer[0], str(env.dealer[0])))
        metadata = {**module.BlackjackEnv.metadata, "render.modes": []}

        @resetting
        def reset(self: Any) -> Any:
            self.dealer, self.player = module.draw_hand(self.np_random), module.draw_hand(self.np_random)
            return self._get_obs()

    after_init(module.BlackjackEnv, lambda env: (env.seed(), env.reset()))
