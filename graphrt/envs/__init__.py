"""wrap() and stack_frames(): each gives a wrapper of the env's own library, with the env's own calling convention."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Sequence
from typing import Any

from graphrt.envs import spaces
from graphrt.envs.options import Options
from graphrt.envs.sources import Output
from graphrt.errors import InputError
from graphrt.loading.load import is_runtime, load_encoder
from graphrt.preprocessing.function import Function
from graphrt.preprocessing.preprocessor import Preprocessor


def wrap(
    env: Any,
    encoder: Any,
    mode: str | None = None,
    *,
    key: Any = None,
    latent_key: str = "latent",
    stack: int = 1,
    actions: int = 0,
    info: Sequence[str] = (),
    inputs: Any = None,
    api: str | None = None,
) -> Any:
    """An env, or a vector env, whose observations carry their latents.

    encoder: an Encoder, a Preprocessor, a Runtime with one result, or a list of encoders whose latents are joined.
    mode: "append" (the default) adds the latent to each observation, "replace" gives the latent alone, and "swap"
        (the default for a Preprocessor) puts it in place of the encoded member of a Dict or Tuple.
    key: the member of a Dict or Tuple observation to encode; a tuple of keys reaches a nested one.
    latent_key: the key under which a Dict observation gets an appended latent.
    stack, actions, info: make the latent a vector of the last `stack` latents, the last `actions` actions and
        these numbers from `info`.
    inputs: what an input takes, by its name, or by its encoder if that has only one: a member's key, LastAction(),
        LastReward(), Info(key), another encoder, Output(encoder, name), Previous(...), or a list of these, joined.
        Without a dict, it is for the last encoder. Otherwise an input takes the member of its name, or what fits.
    api: "gymnasium" presents a gym env as a gymnasium one.

    Closing the env leaves the encoder open, so one encoder can serve many envs.
    """
    encoder = load_encoder(encoder) if is_runtime(encoder) else encoder
    encoders = encoder if isinstance(encoder, list | tuple) and encoder else [encoder]
    if not all(isinstance(one, Function | Output) for one in encoders):
        raise InputError(
            f"Expected an Encoder or a Preprocessor, or a list of them; found {type(encoder).__name__}. "
            "Make one with graphrt.load_encoder() or graphrt.preprocessing.Preprocessor()."
        )
    default_mode = "swap" if isinstance(encoder, Preprocessor) else "append"
    options = Options(default_mode if mode is None else mode, key, latent_key, stack, actions, info, inputs)
    env = _presented(env, api)
    if _is_vector(env):
        from graphrt.envs.vector_envs import wrap_vector

        return wrap_vector(env, encoder, options)
    return _face(env).LatentObservation(env, encoder, options)


def stack_frames(env: Any, stack: int, *, skip: int = 1, noop: Any = None) -> Any:
    """Each step takes `skip` steps and sums their rewards; the observation is the last `stack` frames, channels last.

    The later steps repeat the action, or take `noop` if it is given. The first frame fills the stack at reset, and
    the last one stands in for the steps that the end of an episode cuts off. With stack=1, frames keep their shape.
    """
    if _is_vector(env):
        raise InputError(
            "stack_frames takes a single env, since episodes end at different steps. "
            "Apply it inside the function that makes each env."
        )
    return _face(env).FrameStack(env, stack, skip, noop)


def _presented(env: Any, api: str | None) -> Any:
    if api not in (None, "gymnasium"):
        raise InputError(f"Expected api to be 'gymnasium', or None for the env's own; found {api!r}.")
    is_vector = _is_vector(env)
    if api is None or spaces.library_of(env.observation_space).__name__ == api:
        return env
    if is_vector:
        raise InputError(
            "api='gymnasium' takes a single gym env. Wrap each one, and make a gymnasium vector env of them."
        )
    if importlib.util.find_spec("gymnasium") is None:
        raise InputError("api='gymnasium' needs gymnasium. Run: pip install 'graphrt[gymnasium]'")
    from graphrt.envs.as_gymnasium import AsGymnasium

    return AsGymnasium(env)


def _is_vector(env: Any) -> bool:
    if not all(hasattr(env, name) for name in ("observation_space", "reset", "step")):
        raise InputError(f"Expected an env, such as gym.make('CartPole-v1'), found {env!r}.")
    return hasattr(env, "num_envs")


def _face(env: Any) -> Any:
    is_gymnasium = "gymnasium" in sys.modules and isinstance(env, sys.modules["gymnasium"].Env)
    return importlib.import_module(f"{__name__}.{'gymnasium' if is_gymnasium else 'gym'}_env")
