"""The classic-control envs with gym 0.15's numbers.

The envs are unstable, so one rounding differently placed changes an episode. The order of every operation
below matters, and the tests compare with the real thing. State is float64 throughout: NumPy 2 would let a float32
action pull it down to float32.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import gym
import numpy as np

from graphrt.legacy.gym.patching import after_init, graft


def resetting(start: Callable[[Any], Any]) -> Callable[..., Any]:
    """A reset method, from a function that starts an episode and returns the first observation."""

    def reset(self: Any, *, seed: Any = None, return_info: bool = False) -> Any:
        if seed is not None:
            self.seed(seed)
        observation = start(self)
        return (observation, {}) if return_info else observation

    return reset


def _stepped(env: Any, observation: Any, reward: Any, done: bool) -> Any:
    if env.render_mode == "human":
        env.render()
    return observation, reward, done, {}


def restore(package: Any) -> None:
    for cls in (package.CartPoleEnv, package.MountainCarEnv, package.Continuous_MountainCarEnv):
        cls.screen_width, cls.screen_height = 600, 400
    package.PendulumEnv.screen_dim = 500
    _restore_cart_pole(package.CartPoleEnv)
    _restore_pendulum(package.pendulum)
    _restore_mountain_cars(package.MountainCarEnv, package.Continuous_MountainCarEnv)
    _restore_acrobot(package.AcrobotEnv)
    for name in ("CartPoleEnv", "PendulumEnv", "MountainCarEnv", "Continuous_MountainCarEnv", "AcrobotEnv"):
        cls = getattr(package, name)
        # Subclasses often have an __init__ of their own that sets the physics and nothing else.
        cls.screen = cls.clock = cls.last_u = None
        cls.__getstate__ = _state_without_pygame
        after_init(cls, lambda env: env.seed())
    after_init(package.Continuous_MountainCarEnv, lambda env: env.reset())


def _state_without_pygame(env: Any) -> dict[str, Any]:
    """Planners copy the env, and what pygame drew on cannot be copied."""
    return {name: value for name, value in vars(env).items() if name not in ("screen", "clock", "surf")}


def _restore_cart_pole(cls: type) -> None:
    @graft(cls)
    class CartPole:
        kinematics_integrator = "euler"
        steps_beyond_done: Any = None

        @resetting
        def reset(self: Any) -> Any:
            self.steps_beyond_done = None
            self.state = self.np_random.uniform(-0.05, 0.05, 4)
            return self.state.copy()

        def step(self: Any, action: Any) -> Any:
            assert self.action_space.contains(action), f"{action!r} ({type(action)}) is not in {self.action_space}."
            position, speed, angle, spin = map(float, self.state)
            sine, cosine, mass, tau = math.sin(angle), math.cos(angle), self.total_mass, self.tau
            push = ((1 if action == 1 else -1) * self.force_mag + self.polemass_length * spin * spin * sine) / mass
            inertia = self.length * (4.0 / 3.0 - self.masspole * cosine * cosine / mass)
            spin_rate = (self.gravity * sine - cosine * push) / inertia
            speed_rate = push - self.polemass_length * spin_rate * cosine / mass
            next_speed, next_spin = speed + tau * speed_rate, spin + tau * spin_rate
            if self.kinematics_integrator != "euler":
                speed, spin = next_speed, next_spin
            position, angle = position + tau * speed, angle + tau * spin
            observation = np.array([position, next_speed, angle, next_spin])
            self.state = tuple(observation)

            done = bool(abs(position) > self.x_threshold or abs(angle) > self.theta_threshold_radians)
            if done:
                self.steps_beyond_done = 0 if self.steps_beyond_done is None else self.steps_beyond_done + 1
                if self.steps_beyond_done == 1:
                    gym.logger.warn("step() was called on a CartPole episode that is done. Call reset() first.")
            return _stepped(self, observation, 0.0 if done and self.steps_beyond_done else 1.0, done)


def _restore_pendulum(module: Any) -> None:
    old = module.PendulumEnv
    # Pendulum-v1 came with gym 0.21. It limits the speed before it moves, and observes in float32.
    later = module.PendulumEnvV1 = type("PendulumEnvV1", (old,), {"__module__": __name__})
    for name, value in {"step": old.step, "_get_obs": old._get_obs, "__module__": module.__name__}.items():
        setattr(later, name, value)

    @graft(old)
    class Pendulum:
        g, m, l = 10.0, 1.0, 1.0  # noqa: E741

        def _get_obs(self: Any) -> Any:
            angle, spin = self.state
            return np.array([np.cos(angle), np.sin(angle), spin])

        def step(self: Any, u: Any) -> Any:
            angle, spin = self.state
            torque = np.float64(np.clip(u, -self.max_torque, self.max_torque)[0])
            self.last_u = torque.flat[0]
            cost = module.angle_normalize(angle) ** 2 + 0.1 * spin**2 + 0.001 * torque**2
            fall = -3 * self.g / (2 * self.l) * np.sin(angle + np.pi)
            spin = spin + (fall + 3.0 / (self.m * self.l**2) * torque) * self.dt
            self.state = np.array([angle + spin * self.dt, np.clip(spin, -self.max_speed, self.max_speed)])
            return _stepped(self, self._get_obs(), -cost, False)


def _restore_mountain_cars(discrete: type, continuous: type) -> None:
    @resetting
    def reset(env: Any) -> Any:
        env.state = np.array([env.np_random.uniform(-0.6, -0.4), 0.0])
        return env.state.copy()

    def drive(car: Any, acceleration: float) -> bool:
        position, speed = map(float, car.state)
        speed = min(max(speed + acceleration, -car.max_speed), car.max_speed)
        position = min(max(position + speed, car.min_position), car.max_position)
        if position == car.min_position:
            speed = max(speed, 0.0)
        car.state = np.array([position, speed])
        return bool(position >= car.goal_position and speed >= car.goal_velocity)

    @graft(discrete)
    class MountainCar:
        force, gravity, goal_velocity = 0.001, 0.0025, 0

        def step(self: Any, action: Any) -> Any:
            assert self.action_space.contains(action), f"{action!r} ({type(action)}) is not in {self.action_space}."
            done = drive(self, (int(action) - 1) * self.force - self.gravity * math.cos(3 * self.state[0]))
            return _stepped(self, self.state.copy(), -1.0, done)

    @graft(continuous)
    class ContinuousMountainCar:
        goal_velocity = 0

        def step(self: Any, action: Any) -> Any:
            throttle = float(np.asarray(action[0]).item())
            done = drive(self, min(max(throttle, -1.0), 1.0) * self.power - 0.0025 * math.cos(3 * self.state[0]))
            return _stepped(self, self.state.copy(), 100.0 * done - math.pow(throttle, 2) * 0.1, done)

    discrete.reset = continuous.reset = reset  # type: ignore[attr-defined]


def _restore_acrobot(cls: type) -> None:
    @graft(cls)
    class Acrobot:
        @resetting
        def reset(self: Any) -> Any:
            self.state = self.np_random.uniform(-0.1, 0.1, 4)
            return self._get_ob()

        def _get_ob(self: Any) -> Any:
            upper, lower, *spins = self.state
            return np.array([np.cos(upper), np.sin(upper), np.cos(lower), np.sin(lower), *spins])
