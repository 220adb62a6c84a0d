import ale_py
import gym
import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from numpy.testing import assert_allclose, assert_array_equal
from skimage.color import rgb2gray
from skimage.transform import resize

from graphrt import GraphrtError, load_encoder, stack_frames, wrap
from graphrt.preprocessing import Grey, Normalize, Preprocessor, Resize, Scale


def counter(library, length=6, ending="terminated"):
    """Observes its step count, in one reused buffer."""

    class Counter(library.Env):
        observation_space, action_space = library.spaces.Box(0, 99, (1,)), library.spaces.Discrete(3)

        def reset(self, seed=None, options=None):
            self.count, self.taken = np.zeros(1, np.float32), []
            return self.count if ending == "old" else (self.count, {})

        def step(self, action):
            self.count += 1
            self.taken.append(action)
            over = bool(self.count >= length)
            flags = {"terminated": (over, False), "truncated": (False, over), "old": (over,)}[ending]
            return self.count, float(self.count[0]), *flags, {"lives": 9 - int(self.count[0]), "name": "x"}

    return Counter()


@pytest.mark.parametrize(
    ("library", "ending"), [(gym, "old"), (gym, "truncated"), (gymnasium, "terminated"), (gymnasium, "truncated")]
)
@pytest.mark.parametrize(("noop", "taken"), [(None, [2, 2, 2, 2, 1, 1]), (0, [2, 0, 0, 0, 1, 0])])
def test_skip_and_stack(library, ending, noop, taken):
    env = stack_frames(counter(library, ending=ending), 4, skip=4, noop=noop)
    first = env.reset()
    assert (first if ending == "old" else first[0]).tolist() == [[0, 0, 0, 0]]
    steps = [env.step(2), env.step(1)]
    assert [(step[0].tolist(), step[1], any(step[2:-1])) for step in steps] == [
        ([[1, 2, 3, 4]], 10, False),
        ([[5, 6, 6, 6]], 11, True),
    ]
    assert env.unwrapped.taken == taken and env.observation_space.contains(steps[0][0])


def test_one_frame_for_each_skip():
    env = stack_frames(stack_frames(counter(gymnasium, 99), 1, skip=3), 3)
    env.reset()
    assert [env.step(0)[0].tolist() for _ in range(2)] == [[[0, 0, 3]], [[0, 3, 6]]]


@pytest.mark.filterwarnings("ignore")
def test_real_pong():
    gymnasium.register_envs(ale_py)
    raw, inner = (gymnasium.make("ALE/Pong-v5", frameskip=1, repeat_action_probability=0) for _ in range(2))
    env = stack_frames(wrap(inner, Preprocessor([Grey("skimage"), Resize(84, 84, "skimage"), Scale(-1, 1)])), 4, skip=4)
    assert env.observation_space == gymnasium.spaces.Box(-1, 1, (84, 84, 4))
    env.reset(seed=0)
    raw.reset(seed=0)
    total = 0
    for step in range(80):
        obs, reward, *_ = env.step(step % 6)
        frames, rewards, *_ = zip(*[raw.step(step % 6) for _ in range(4)], strict=True)
        assert reward == sum(rewards) and env.observation_space.contains(obs)
        total += abs(reward)
    assert total > 0
    assert_allclose(obs, np.stack([resize(rgb2gray(frame), (84, 84)) * 2 - 1 for frame in frames], -1), atol=2e-5)
    for level in (0, 255):
        assert env.env.observation_space.contains(env.env.observation(np.full((210, 160, 3), level, np.uint8)))
    check_env(env, skip_render_check=True)
    with pytest.raises(GraphrtError, match="already give 0 to 1"):
        wrap(raw, Preprocessor([Grey("skimage"), Normalize(127.5, 127.5)]))


def test_stacked_latents_actions_and_info():
    tenfold = load_encoder(lambda obs: obs * 10 + 1, input_shape=(1,))
    env = wrap(counter(gymnasium), tenfold, stack=2, actions=2, info=["lives"])
    for _ in range(2):
        observations = [env.reset()[0], env.step(2)[0], env.step(0)[0]]
        assert [obs.tolist() for obs in observations] == [
            [0, 1, 1, 0, 0, 0, 0, 0, 0, 0],
            [1, 1, 11, 0, 0, 0, 0, 0, 1, 8],
            [2, 11, 21, 0, 0, 1, 1, 0, 0, 7],
        ]
    assert all(map(env.observation_space.contains, observations))
    for key, message in [("score", "has only"), ("name", "one number")]:
        env = wrap(counter(gymnasium), tenfold, info=key)
        env.reset()
        with pytest.raises(GraphrtError, match=message):
            env.step(0)


def test_a_latent_in_place_of_a_dicts_image(models):
    spaces = gymnasium.spaces
    env = counter(gymnasium)
    env.observation_space = spaces.Dict(camera=spaces.Box(0, 255, (32, 32, 3), np.uint8), speed=spaces.Box(0, 1, (2,)))
    encoder = load_encoder(models / "conv_slim/frozen.pb", preprocess=[Resize(64, 64, "opencv-linear")])
    swapped, obs = wrap(env, encoder, "swap"), env.observation_space.sample()
    found = swapped.observation(obs)
    assert swapped.observation_space.contains(found) and found["speed"] is obs["speed"]
    assert_array_equal(found["camera"], encoder(obs["camera"]))
    env.observation_space = spaces.Box(0, 1, (32, 32, 3), np.uint8)
    with pytest.raises(GraphrtError, match="built for uint8 .* from 0 to 255"):
        wrap(env, encoder)
