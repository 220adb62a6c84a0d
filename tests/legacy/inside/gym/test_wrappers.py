import json

import gym
import imageio_ffmpeg
import numpy as np
import pytest
from gym import wrappers
from gym.envs.classic_control import CartPoleEnv
from gym.wrappers.pixel_observation import PixelObservationWrapper

gym.register("ShortCartPole-v0", entry_point=CartPoleEnv, max_episode_steps=3)


def short_cart_pole():
    return gym.make("ShortCartPole-v0")


def finish_episode(env):
    env.reset()
    while not env.step(0)[2]:
        pass


def frames_in(path):
    return imageio_ffmpeg.count_frames_and_secs(str(path))[0]


def test_monitor_films_the_chosen_episodes(tmp_path):
    folder = tmp_path / "mes vidéos"
    env = wrappers.Monitor(short_cart_pole(), folder, video_callable=lambda episode: episode == 1)
    for _ in range(3):
        finish_episode(env)
    env.close()
    (video,) = folder.glob("*.mp4")
    assert video.name.endswith("video000001.mp4") and frames_in(video) == 4
    results = wrappers.monitor.load_results(folder)
    assert results["episode_lengths"] == [3, 3, 3] and results["videos"][0][0] == str(video)


def test_monitor_keeps_earlier_results_unless_forced(tmp_path):
    def run(**options):
        with wrappers.Monitor(short_cart_pole(), tmp_path, video_callable=False, **options) as env:
            finish_episode(env)
        return wrappers.monitor.load_results(tmp_path)["episode_rewards"]

    (tmp_path / "notes.txt").write_text("mine")
    assert run() == [3]
    with pytest.raises(gym.error.Error, match="force=True"):
        run()
    assert (run(resume=True), run(force=True)) == ([3, 3], [3])
    assert (tmp_path / "notes.txt").exists()


def test_monitor_takes_whole_episodes_only(tmp_path):
    with wrappers.Monitor(short_cart_pole(), tmp_path, video_callable=False) as env:
        with pytest.raises(gym.error.ResetNeeded):
            env.step(0)
        env.reset()
        env.step(0)
        with pytest.raises(gym.error.Error, match="which is not done"):
            env.reset()
        env.stats_recorder.done = True
        finish_episode(env)
        assert env.get_episode_lengths() == [3]


def test_a_bad_frame_costs_the_video_but_not_the_statistics(tmp_path):
    class Blind(gym.Wrapper):
        def render(self, mode="human"):
            return None

    with wrappers.Monitor(Blind(short_cart_pole()), tmp_path) as env:
        finish_episode(env)
    assert json.loads(next(tmp_path.glob("*.meta.json")).read_text())["broken"]
    assert wrappers.monitor.load_results(tmp_path)["episode_lengths"] == [3]


def test_record_video_needs_no_render_mode(tmp_path):
    with wrappers.RecordVideo(short_cart_pole(), str(tmp_path / "films")) as env:
        finish_episode(env)
    assert frames_in(tmp_path / "films/rl-video-episode-0.mp4") == 4


def test_pixel_observations():
    inner = short_cart_pole()
    inner.reset()
    env = PixelObservationWrapper(inner)
    assert env.reset()["pixels"].shape == env.step(0)[0]["pixels"].shape == (400, 600, 3)


def test_gyms_wrappers_keep_the_truncation_mark_and_the_env_inside():
    inner = short_cart_pole()
    env = wrappers.NormalizeReward(wrappers.NormalizeObservation(wrappers.FrameStack(inner, 2)))
    assert env.reset().shape == (2, 4)
    assert [env.step(0)[2:] for _ in range(3)][1:] == [(False, {}), (True, {"TimeLimit.truncated": True})]
    assert env.env.env.env is inner


@pytest.mark.parametrize("kind", [gym.vector.SyncVectorEnv, gym.vector.AsyncVectorEnv])
def test_vector_infos_are_a_list(kind):
    envs = wrappers.RecordEpisodeStatistics(kind([short_cart_pole] * 2))
    envs.reset()
    observations, rewards, dones, infos = [envs.step(envs.action_space.sample()) for _ in range(3)][-1]
    envs.close()
    assert dones.tolist() == [True, True]
    assert infos[1]["TimeLimit.truncated"] and infos[1]["episode"]["l"] == 3
    assert not np.allclose(infos[1]["terminal_observation"], observations[1])


def test_vector_utilities_take_the_space_last():
    space = gym.spaces.Box(0, 9, (1,))
    batch = gym.vector.utils.create_empty_array(space, n=2)
    assert gym.vector.utils.concatenate([[1.0], [2.0]], batch, space).tolist() == [[1], [2]]


def test_an_error_in_a_worker_reaches_the_caller():
    envs = gym.vector.make("CartPole-v1", 2)
    envs.reset()
    with pytest.raises(AssertionError, match="invalid"):
        envs.step([0, 7])
    envs.close(terminate=True)


def test_spawned_workers_give_the_same_episodes():
    makers = [lambda: gym.make("Pendulum-v0")]
    spawned = gym.vector.AsyncVectorEnv(makers, context="spawn", shared_memory=False)
    results = []
    for envs in (spawned, gym.vector.SyncVectorEnv(makers)):
        envs.seed(3)
        results.append([envs.reset(), envs.step(np.ones((1, 1)))[0]])
        envs.close()
    assert np.array_equal(*results)
