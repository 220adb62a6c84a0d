"""Probes that run both on real old gym and under graphrt.

With no arguments, it installs each release into a temporary folder and writes its answers to data/. The pictures need
xvfb-run and Mesa. With the name of one such file, it runs that release's probes on the gym that Python finds.
"""

import json
import os
import subprocess
import sys
import tempfile
import zlib
from functools import partial

import gym
import numpy as np
from gym import spaces, wrappers


def plain(value):
    if isinstance(value, np.ndarray):
        content = value.tolist() if value.size < 200 else zlib.crc32(value.tobytes())
        return {"dtype": str(value.dtype), "shape": list(value.shape), "content": plain(content)}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def describe(space):
    if isinstance(space, spaces.Tuple):
        return [describe(part) for part in space.spaces]
    return [space.low, space.high] if isinstance(space, spaces.Box) else repr(space)


def play(env, steps, act=None):
    """The first step, the last, every step that ends an episode (up to four), and the rewards' sum."""
    env.seed(7)
    env.action_space.seed(3)
    observation = env.reset()
    kept, total = [plain(observation)], 0.0
    for step in range(steps):
        result = env.step(act(observation) if act else env.action_space.sample())
        observation, reward, done, info = result
        total += float(reward)
        if step in (0, steps - 1) or (done and len(kept) < 6):
            info.pop("lives", None)  # graphrt also gives the key of gym 0.20.
            kept.append(plain([step, *result]))
        if done:
            observation = env.reset()
    return kept, total


def episodes(id, steps=1100, act=None, depth=True):
    env = gym.make(id)
    settings = [env.spec.max_episode_steps, env.spec.reward_threshold, depth and str(env).count("<")]
    return play(env, steps, act), settings, describe(env.observation_space), describe(env.action_space)


def balance(observation):
    """Keeps the pole up for all 500 steps, over which a difference in the last bit grows to a whole episode."""
    return int(np.dot(observation, [0.1, 0.5, 10, 2]) > 0)


def text_frames(id):
    env = gym.make(id)
    env.seed(1)
    env.reset()
    env.step(1)
    return env.render(mode="ansi")


def table(id):
    env = gym.make(id).unwrapped
    return env.nS, env.nA, zlib.crc32(json.dumps(plain([env.P, env.isd.tolist()]), sort_keys=True).encode())


def global_stream_after_make(id):
    np.random.seed(0)
    gym.make(id).reset()
    return np.random.rand()


def seeding():
    from gym.utils import seeding

    streams = [seeding.np_random(seed) for seed in (0, 1, 2**40, 2**70 + 5)]
    drawn = [[seed, stream.rand(), stream.randint(100)] for stream, seed in streams]
    return drawn, seeding.hash_seed(5), seeding.hash_seed(5, max_bytes=4), seeding.create_seed("été")


def every_space():
    return [
        spaces.Discrete(5),
        spaces.Box(-1, 2, (2, 2)),
        spaces.Box(np.array([-np.inf, 0, -np.inf, -1]), np.array([np.inf, np.inf, 3, 1])),
        spaces.Box(0, 255, (3,), np.uint8),
        spaces.Box(-3, 3, [3], np.int32),
        spaces.MultiBinary(6),
        spaces.MultiDiscrete([2, 5, 9]),
        spaces.Tuple([spaces.Discrete(9), spaces.Discrete(9), spaces.Box(0, 1, ())]),
        spaces.Dict({"b": spaces.Discrete(4), "a": spaces.Box(0, 1, (2,), np.float64)}),
    ]


def space_samples():
    answers = []
    for space in every_space():
        space.seed(11)
        samples = [space.sample() for _ in range(3)]
        answers.append([samples, space.shape, spaces.flatdim(space), spaces.flatten(space, samples[0])])
    return answers


def membership():
    box = spaces.Box(0, 1, (2,))
    return [box.contains(x) for x in (np.array([0.5, 1]), [0, 1], np.array([0, 2.0]), np.zeros(3))], repr(box)


def wrapped(id, wrap, steps=30):
    return play(gym.wrappers.TransformObservation(wrap(gym.make(id)), np.array), steps)


def episode_statistics():
    env = wrappers.RecordEpisodeStatistics(gym.make("Pendulum-v0"))
    env.seed(0)
    env.reset()
    info = [env.step([0.5])[3] for _ in range(200)][-1]
    return info["episode"]["r"], info["episode"]["l"], list(env.length_queue)


def vector(asynchronous):
    envs = gym.vector.make("CartPole-v0", 2, asynchronous=asynchronous)
    envs.seed(4)
    first = envs.reset()
    results = [envs.step([0, step % 2]) for step in range(15)]
    envs.close()
    return first, results[-1][:3], [one[2] for one in results], list(results[0][3]), repr(envs.action_space)


def monitor_files():
    with tempfile.TemporaryDirectory() as folder:
        env = wrappers.Monitor(gym.make("FrozenLake-v0"), folder, uid="u")
        play(env, 40)
        env.close()
        results = wrappers.monitor.load_results(folder)
        names = sorted(name.replace(env.file_infix, "*") for name in os.listdir(folder))
    keys = ("episode_lengths", "episode_rewards", "episode_types", "data_sources", "env_info")
    return names, sorted(results), [results[key] for key in keys], env.get_total_steps()


def atari(id):
    env = gym.make(id)
    env.seed(7)
    env.action_space.seed(3)
    env.reset()
    results = [env.step(env.action_space.sample()) for _ in range(150)]
    ale = env.unwrapped.ale
    return (
        [sum(one[1] for one in results), results[-1][3]["ale.lives"], results[-1][0], ale.getEpisodeFrameNumber()],
        [env.unwrapped.get_action_meanings(), env.spec.max_episode_steps, ale.getScreenDims(), ale.getRAM()],
        [ale.getScreenGrayscale().shape, env.unwrapped.np_random.randint(1, 31), ale.getMinimalActionSet()],
    )


def picture(id):
    """The mean colour of each of 16 tiles of a frame, and a checksum of CarRacing's observation above its score."""
    env = gym.make(id)
    env.seed(1)
    env.action_space.seed(1)
    env.reset()
    observation = [env.step([0.05, 0.5, 0] if "Racing" in id else env.action_space.sample())[0] for _ in range(55)][-1]
    frame = env.render("rgb_array")[:350 if "Racing" in id else None]
    env.close()
    tiles = [tile.mean() for strip in np.array_split(frame, 4) for tile in np.array_split(strip, 4, 1)]
    return tiles, zlib.crc32(observation[:84].tobytes()) if "Racing" in id else None


PROBES_0_15 = {
    **{
        f"picture of {id}": partial(picture, id)
        for id in ("CartPole-v0", "Pendulum-v0", "Acrobot-v1", "MountainCar-v0", "BipedalWalker-v3", "CarRacing-v0")
    },
    **{
        id: partial(episodes, id)
        for id in """
            CartPole-v0 CartPole-v1 MountainCar-v0 MountainCarContinuous-v0 Pendulum-v0 Blackjack-v0 FrozenLake-v0
            FrozenLake8x8-v0 CliffWalking-v0 NChain-v0 Roulette-v0 Taxi-v3 GuessingGame-v0 HotterColder-v0
            KellyCoinflip-v0 Copy-v0 RepeatCopy-v0 Reverse-v0 DuplicatedInput-v0 ReversedAddition-v0
            ReversedAddition3-v0
        """.split()
    },
    "KellyCoinflipGeneralized-v0": lambda: play(gym.make("KellyCoinflipGeneralized-v0"), 60, lambda _: 900),
    "Acrobot-v1": partial(episodes, "Acrobot-v1", 520),
    "CartPole balanced": partial(episodes, "CartPole-v1", 510, balance),
    "MountainCar to the flag": partial(episodes, "MountainCar-v0", 400, lambda seen: 2 * int(seen[1] > 0)),
    "Continuous car to the flag": partial(episodes, "MountainCarContinuous-v0", 300, lambda seen: seen[1:] * 900),
    "Pendulum at full speed": partial(episodes, "Pendulum-v0", 200, lambda seen: [np.sign(seen[2]) * 3]),
    "Copy mastered": partial(episodes, "Copy-v0", 200, lambda seen: (1, 1, seen)),
    **{f"{id} as text": partial(text_frames, id) for id in ("FrozenLake-v0", "Taxi-v3")},
    **{f"{id} table": partial(table, id) for id in ("FrozenLake8x8-v0", "Taxi-v3", "CliffWalking-v0")},
    **{
        f"Box2D {id}": partial(episodes, id, 150)
        for id in ("LunarLander-v2", "LunarLanderContinuous-v2", "BipedalWalker-v3", "BipedalWalkerHardcore-v3")
    },
    "Box2D leaves np.random alone": partial(global_stream_after_make, "LunarLander-v2"),
    **{f"Atari {id}": partial(atari, id) for id in ("Pong-v4", "BreakoutNoFrameskip-v4", "SpaceInvaders-ram-v4")},
    "seeding": seeding,
    "space samples": space_samples,
    "membership": membership,
    "FrameStack": partial(wrapped, "CartPole-v0", lambda env: wrappers.FrameStack(env, 3)),
    "FlattenObservation": partial(wrapped, "Blackjack-v0", lambda env: wrappers.FlattenObservation(env)),
    "RescaleAction": partial(wrapped, "Pendulum-v0", lambda env: wrappers.RescaleAction(env, a=0, b=1)),
    "TransformReward": partial(wrapped, "CartPole-v0", lambda env: wrappers.TransformReward(env, lambda r: -r)),
    "TimeLimit": partial(wrapped, "CartPole-v0", lambda env: wrappers.TimeLimit(type(env.env)(), 9)),
    "RecordEpisodeStatistics": episode_statistics,
    "SyncVectorEnv": partial(vector, False),
    "AsyncVectorEnv": partial(vector, True),
    "Monitor": monitor_files,
}

PROBES_0_12 = {
    "Taxi-v2 table": partial(table, "Taxi-v2"),
    "Box2D BipedalWalkerHardcore-v2": lambda: play(gym.make("BipedalWalkerHardcore-v2"), 90, lambda _: np.ones(4)),
}


def underscore_style():
    calls = []

    class Counter(gym.Env):
        metadata = {"render.modes": ["human", "ansi"]}
        observation_space = action_space = spaces.Discrete(9)

        def _seed(self, seed=None):
            return [seed]

        def _reset(self):
            self.count = 0
            return 0

        def _step(self, action):
            self.count += action
            return self.count, 1.0, self.count > 5, {}

        def _render(self, mode="human", close=False):
            calls.append([mode, close])
            return None if close else str(self.count)

        def _close(self):
            calls.append("closed")

    class Twice(gym.Wrapper):
        def _step(self, action):
            super(Twice, self)._step(action)
            return self.env.step(action)

    class Negated(gym.ObservationWrapper):
        def _observation(self, observation):
            return -observation - 1

    class Halved(gym.RewardWrapper):
        def _reward(self, reward):
            return reward / 2

    class Raised(gym.ActionWrapper):
        def _action(self, action):
            return action + 1

    env = wrappers.SkipWrapper(1)(Raised(Halved(Negated(Twice(Counter())))))
    answers = [env.seed(3), env.reset(), env.step(0), env.step(1), env.render("ansi"), env.render(close=True)]
    env.close()
    return answers, list(calls)


def shared_space_stream():
    from gym.spaces import prng

    prng.seed(5)
    pairs = spaces.MultiDiscrete([[0, 4], [-2, 1]])
    samples = [spaces.Discrete(50).sample(), pairs.sample(), pairs.sample()]
    return samples, pairs.contains([4, -2]), pairs.contains([5, 0])


PROBES_0_9 = {"underscore style": underscore_style, "shared space stream": shared_space_stream}


def steps_0_25(wrap=lambda env: env, **options):
    env = wrap(gym.make("CartPole-v1", max_episode_steps=12, **options))
    first = [np.array(env.reset(seed=1)), env.reset(return_info=True)[1], env.seed(2), np.array(env.reset())]
    results = [env.step(step % 2) for step in range(12)]
    env.reset()
    results += [env.step(1) for _ in range(9)]
    for result in results:
        result[-1].get("episode", {}).pop("t", None)
    return first, [[np.array(one[0]), *one[1:]] for one in (results[0], results[11], results[-1])]


def vector_0_25(asynchronous, **options):
    envs = gym.vector.make("CartPole-v1", 2, asynchronous=asynchronous, **options)
    first = envs.reset(seed=4, return_info=True)
    results = [envs.step(np.array([0, step % 2])) for step in range(10)]
    envs.close()
    return first, [[*one[:-1], "final_observation" in one[-1]] for one in results], repr(envs.action_space)


def generator_0_25():
    stream, _ = gym.utils.seeding.np_random(3)
    return stream.randint(0, 9), stream.rand(2), stream.integers(50), stream.randn(2)


def frames_0_25(mode):
    env = gym.make("FrozenLake-v1", render_mode=mode)
    env.reset(seed=0)
    env.step(1)
    return env.render(), env.render()


PROBES_0_25 = {
    "old step": steps_0_25,
    "new step": partial(steps_0_25, new_step_api=True),
    "a plain wrapper goes back to four values": partial(steps_0_25, gym.Wrapper, new_step_api=True),
    "FrameStack": partial(steps_0_25, lambda env: wrappers.FrameStack(env, 2)),
    "new stack": partial(steps_0_25, lambda env: wrappers.FrameStack(env, 2, new_step_api=True), new_step_api=True),
    "NormalizeObservation": partial(steps_0_25, lambda env: wrappers.NormalizeObservation(env)),
    "NormalizeReward": partial(steps_0_25, lambda env: wrappers.NormalizeReward(env)),
    "RecordEpisodeStatistics": partial(steps_0_25, lambda env: wrappers.RecordEpisodeStatistics(env)),
    "SyncVectorEnv": partial(vector_0_25, False),
    "new AsyncVectorEnv": partial(vector_0_25, True, new_step_api=True),
    "generator": generator_0_25,
    "a list of frames": partial(frames_0_25, "ansi"),
}

# These run on 0.15's gym.make, which has no wrapper that enforces the order of reset and step.
PROBES_0_21 = {id: partial(episodes, id, 450, depth=False) for id in ("Pendulum-v1", "Blackjack-v1", "FrozenLake-v1")}

PROBES = {"0.15": PROBES_0_15, "0.12": PROBES_0_12, "0.9": PROBES_0_9, "0.21": PROBES_0_21, "0.25": PROBES_0_25}
REQUIREMENTS = {
    "0.9": "gym==0.9.4 requests==2.31.0 urllib3==1.26.20 idna==3.7 certifi==2024.2.2 charset-normalizer==3.3.2",
    "0.12": "gym==0.12.5 box2d-py==2.3.8",
    "0.15": "gym==0.15.7 box2d-py==2.3.8 atari-py==0.2.6",
    "0.21": "gym==0.21.0 importlib-metadata==4.13.0",
    "0.25": "gym==0.25.2",
}


def record_every_release():
    for release, requirements in REQUIREMENTS.items():
        with tempfile.TemporaryDirectory() as folder:
            install = "install --quiet --no-deps --no-build-isolation --target"
            subprocess.check_call([sys.executable, "-m", "pip", *install.split(), folder, *requirements.split()])
            output = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", f"gym-{release}.json")
            display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1400x900x24"]
            env = {**os.environ, "PYTHONPATH": folder}
            subprocess.check_call([*display, sys.executable, __file__, output], env=env)


def record(output):
    probes = PROBES[os.path.basename(output)[len("gym-"):-len(".json")]].items()
    lines = [f"{json.dumps(name)}:{json.dumps(plain(probe()), separators=(',', ':'))}" for name, probe in probes]
    with open(output, "w") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record(sys.argv[1]) if sys.argv[1:] else record_every_release()
