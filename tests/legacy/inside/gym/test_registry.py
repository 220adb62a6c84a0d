import gym
import pytest
from gym.envs.registration import EnvSpec, register

from graphrt._patching import names
from graphrt.legacy.gym import old_names


class Still(gym.Env):
    def __init__(self, size=1, max_episode_steps=None):
        self.size, self.own_limit = size, max_episode_steps

    def reset(self):
        return 0

    def step(self, action):
        return 0, 0, False, {}


@pytest.mark.parametrize(
    ("id", "limit"),
    [
        ("Steps-v0", {"max_episode_steps": 2}),
        ("Timesteps-v0", {"timestep_limit": 2}),
        ("Tagged-v0", {"tags": {"wrapper_config.TimeLimit.max_episode_steps": 2}}),
    ],
)
def test_every_spelling_of_the_limit(id, limit):
    register(id=id, entry_point=Still, kwargs={"size": 3}, **limit)
    env = gym.make(id)
    env.reset()
    assert [env.step(0)[2] for _ in range(2)] == [False, True]
    assert env.spec.timestep_limit == env.spec.tags["wrapper_config.TimeLimit.max_episode_steps"] == 2
    assert (env.size, env.spec._kwargs) == (3, {"size": 3})


def test_keywords_go_to_the_env_and_do_not_stick():
    register("Keywords-v0", entry_point=Still)
    env = gym.make("Keywords-v0", size=4, max_episode_steps=9)
    assert (type(env), env.size, env.own_limit, gym.make("Keywords-v0").size) == (Still, 4, 9, 1)


def test_registry_object():
    registry = gym.envs.registry
    families = {spec.id: spec._entry_point.split(":")[0].split(".")[-1] for spec in registry.all() if "-v0" in spec.id
                if isinstance(spec.entry_point, str)}
    assert (families["CartPole-v0"], families["Pong-v0"], families["Pendulum-v0"]) == (
        "classic_control", "atari", "classic_control",
    )
    register("Gone-v0", entry_point=Still)
    del registry.env_specs["Gone-v0"]
    with pytest.raises(gym.error.UnregisteredEnv):
        gym.make("Gone-v0")
    assert EnvSpec("Mine-v0").id == "Mine-v0"


def test_an_unknown_version_lists_the_known_ones():
    with pytest.raises(gym.error.DeprecatedEnv, match="Taxi-v3.*Taxi-v2"):
        gym.make("Taxi-v1")


def test_a_script_may_register_an_id_of_another_release_once(monkeypatch):
    monkeypatch.setattr(gym.envs.registry, "env_specs", dict(gym.envs.registry.env_specs))
    register("FrozenLake-v1", entry_point=Still, kwargs={"size": 2})
    assert gym.make("FrozenLake-v1").size == 2
    with pytest.raises(gym.error.Error, match="re-register"):
        register("FrozenLake-v1", entry_point=Still)


def test_module_prefix_imports_the_module(tmp_path, monkeypatch):
    (tmp_path / "my_lakes.py").write_text(
        "import gym\n"
        "gym.register('Firm-v0', entry_point='gym.envs.toy_text:FrozenLakeEnv', kwargs={'is_slippery': False})\n"
    )
    monkeypatch.setattr("sys.path", [str(tmp_path)])
    assert gym.make("my_lakes:Firm-v0").P[0][2] == [(1.0, 1, 0.0, False)]


@pytest.mark.parametrize(("id", "advice"), [("FetchReach-v1", "gymnasium-robotics"), ("Hopper-v1", "-v2")])
def test_a_lost_id_names_the_line_and_the_way_forward(id, advice):
    with pytest.raises(gym.error.Error, match=rf"(?s){advice}.*test_registry\.py"):
        gym.make(id)


@pytest.mark.parametrize("row", old_names.PACKAGES + old_names.OTHER_RELEASES, ids=lambda row: row.old)
def test_old_name(row):
    parent, _, name = row.old.rpartition(".")
    statement, scope = f"from {parent} import {name} as found" if parent else f"import {name} as found", {}
    if isinstance(row, names.Moved):
        exec(statement, scope)
        assert scope["found"] is row.resolve()
    else:
        with pytest.raises(ImportError, match=row.way_forward[:20]):
            exec(statement, scope)
