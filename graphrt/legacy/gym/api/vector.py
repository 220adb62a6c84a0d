"""gym.vector: a list of infos up to gym 0.23, and a dict of arrays in 0.25."""

from __future__ import annotations

import copy
import functools
import multiprocessing
from collections.abc import Callable, Sequence
from typing import Any

import gym
import numpy as np
from gym.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv, VectorEnvWrapper, async_vector_env, sync_vector_env
from gym.vector.async_vector_env import AsyncState

from graphrt._patching.missing import unsupported
from graphrt.legacy.gym import convention
from graphrt.legacy.gym.api.steps import NewStyleView, four_values
from graphrt.legacy.gym.patching import graft

_new_concatenate = gym.vector.utils.concatenate


def make(id: str, num_envs: int = 1, asynchronous: bool = True, wrappers: Any = None, **kwargs: Any) -> Any:
    layers = [wrappers] if callable(wrappers) else list(wrappers or ())

    def make_one() -> Any:
        return functools.reduce(lambda env, wrap: wrap(env), layers, gym.make(id, **kwargs))

    kind = AsyncVectorEnv if asynchronous else SyncVectorEnv
    return kind([make_one] * num_envs, new_step_api=kwargs.get("new_step_api", False))


class _SelfResetting(NewStyleView):
    """Resets a finished env the old way, before gym 0.26's loop can do it the new way.

    The true flags travel in the place of the info, and `_batch` takes them out again.
    """

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = super().step(action)
        if terminated or truncated:
            info = {**info, "terminal_observation" if convention.is_classic() else "final_observation": observation}
            observation = self._env.reset()
        return observation, reward, False, False, (terminated, truncated, info)


def _work(index: int, make_env: Callable[[], Any], pipe: Any, parent_pipe: Any, memory: Any, errors: Any) -> None:
    loop = async_vector_env._worker if memory is None else async_vector_env._worker_shared_memory
    loop(index, lambda: _SelfResetting(make_env()), pipe, parent_pipe, memory, errors)


def _one_seed_each(envs: Any, seeds: Any) -> list[Any]:
    if seeds is None or isinstance(seeds, (int, np.integer)):
        return [None if seeds is None else int(seeds) + index for index in range(envs.num_envs)]
    assert len(seeds) == envs.num_envs, f"Expected {envs.num_envs} seeds, found {len(seeds)}."
    return list(seeds)


def _reset_options(envs: Any, seed: Any, return_info: bool, options: Any) -> list[dict[str, Any]]:
    """Only what the caller asked for, since an old env's reset() takes nothing."""
    shared = {"return_info": return_info or None, "options": options}
    wanted = ({"seed": one, **shared} for one in _one_seed_each(envs, seed))
    return [{name: value for name, value in one.items() if value is not None} for one in wanted]


def _observations(envs: Any, observations: Sequence[Any]) -> Any:
    if not getattr(envs, "shared_memory", False):
        envs.observations = _new_concatenate(envs.single_observation_space, observations, envs.observations)
    return copy.deepcopy(envs.observations) if envs.copy else envs.observations


def _infos(envs: Any, infos: Sequence[Any]) -> Any:
    if convention.is_classic():
        return list(infos)
    return functools.reduce(lambda merged, one: envs._add_info(merged, one[1], one[0]), enumerate(infos), {})


def _batch_reset(envs: Any, results: Sequence[Any], return_info: bool) -> Any:
    observations, infos = zip(*results, strict=True)
    batch = _observations(envs, observations)
    return (batch, _infos(envs, infos)) if return_info else batch


def _batch(envs: Any, results: Sequence[Any]) -> Any:
    steps = [(observation, reward, *ending) for observation, reward, _, _, ending in results]
    if envs.new_step_api:
        observations, rewards, *flags, infos = zip(*steps, strict=True)
    else:
        observations, rewards, *flags, infos = zip(*map(four_values, steps), strict=True)
    return (
        _observations(envs, observations),
        np.array(rewards, dtype=np.float64).reshape(envs.num_envs),
        *(np.array(flag, dtype=bool) for flag in flags),
        _infos(envs, infos),
    )


def _receive(envs: Any, call: str, state: AsyncState, timeout: float | None) -> Any:
    envs._assert_is_running()
    if envs._state is not state:
        raise gym.error.NoAsyncCallError(f"Call {call}_async before {call}_wait.", state.value)
    arrived = envs._poll(timeout)
    envs._state = AsyncState.DEFAULT
    if not arrived:
        raise multiprocessing.TimeoutError(f"{call}_wait got no answer from the envs within {timeout} s.")
    results, successes = zip(*(pipe.recv() for pipe in envs.parent_pipes), strict=True)
    envs._raise_if_errors(successes)
    return results


def _send(envs: Any, command: str, payloads: Sequence[Any]) -> None:
    envs._assert_is_running()
    if envs._state is not AsyncState.DEFAULT:
        raise gym.error.AlreadyPendingCallError(
            f"Cannot {command} while a {envs._state.value} is still under way.", envs._state.value
        )
    for pipe, payload in zip(envs.parent_pipes, payloads, strict=True):
        pipe.send((command, payload))


def restore() -> None:
    gym.vector.make = make
    _restore_base()
    _restore_sync()
    _restore_async()
    if convention.is_classic():
        # Actions came as one sequence with an entry for each env, whatever the space.
        sync_vector_env.iterate = async_vector_env.iterate = lambda space, actions: iter(actions)
        utils = gym.vector.utils
        for module, name, place in (
            (utils.numpy_utils, "concatenate", 2),
            (utils.shared_memory, "read_from_shared_memory", 1),
            (utils.shared_memory, "write_to_shared_memory", 3),
        ):
            vars(utils)[name] = vars(module)[name] = _taking_space_at(place, getattr(module, name))


def _taking_space_at(place: int, function: Any) -> Any:
    """The space has since become the first argument."""

    def reordered(*args: Any, **kwargs: Any) -> Any:
        if args and not isinstance(args[0], gym.Space):
            args = (args[place], *args[:place], *args[place + 1:])
        return function(*args, **kwargs)

    return reordered


def _restore_base() -> None:
    build = VectorEnv.__init__

    @graft(VectorEnv)
    class Base:
        new_step_api = False

        def __init__(self: Any, num_envs: int, observation_space: Any, action_space: Any, **options: Any) -> None:
            build(self, num_envs, observation_space, action_space)
            vars(self).update(options)
            if convention.is_classic():
                self.action_space = gym.spaces.Tuple([action_space] * num_envs)

        def reset_async(self, **kwargs: Any) -> None:
            pass

        def reset(self: Any, **kwargs: Any) -> Any:
            self.reset_async(**kwargs)
            return self.reset_wait(**kwargs)

    VectorEnvWrapper.seed = lambda self, seeds=None: self.env.seed(seeds)


def _restore_sync() -> None:
    build = SyncVectorEnv.__init__

    @graft(SyncVectorEnv)
    class Sync:
        def __init__(self, env_fns: Any, *args: Any, new_step_api: bool = False, **kwargs: Any) -> None:
            build(self, env_fns, *args, **kwargs)
            self.new_step_api = new_step_api

        def seed(self: Any, seeds: Any = None, *, seed: Any = None) -> None:
            for env, one in zip(self.envs, _one_seed_each(self, seed if seeds is None else seeds), strict=True):
                env.seed(one)

        def reset_wait(self: Any, seed: Any = None, return_info: bool = False, options: Any = None) -> Any:
            each = zip(self.envs, _reset_options(self, seed, return_info, options), strict=True)
            return _batch_reset(self, [NewStyleView(env).reset(**kwargs) for env, kwargs in each], return_info)

        def step_wait(self: Any) -> Any:
            each = zip(self.envs, self._actions, strict=True)
            return _batch(self, [_SelfResetting(env).step(action) for env, action in each])


def _restore_async() -> None:
    build = AsyncVectorEnv.__init__

    @graft(AsyncVectorEnv)
    class Async:
        def __init__(self, env_fns: Any, *args: Any, new_step_api: bool = False, **kwargs: Any) -> None:
            if kwargs.pop("worker", None) is not None:
                raise unsupported("AsyncVectorEnv(worker=...)", "Put what the worker does into a gym.Wrapper.")
            build(self, env_fns, *args, worker=_work, **kwargs)
            self.new_step_api = new_step_api

        def seed(self: Any, seeds: Any = None, *, seed: Any = None) -> None:
            _send(self, "seed", _one_seed_each(self, seed if seeds is None else seeds))
            _receive(self, "seed", AsyncState.DEFAULT, None)

        def reset_async(self: Any, seed: Any = None, return_info: bool = False, options: Any = None) -> None:
            _send(self, "reset", _reset_options(self, seed, return_info, options))
            self._state = AsyncState.WAITING_RESET

        def reset_wait(self, timeout: Any = None, *, return_info: bool = False, **already_sent: Any) -> Any:
            return _batch_reset(self, _receive(self, "reset", AsyncState.WAITING_RESET, timeout), return_info)

        def step_wait(self, timeout: float | None = None) -> Any:
            return _batch(self, _receive(self, "step", AsyncState.WAITING_STEP, timeout))
