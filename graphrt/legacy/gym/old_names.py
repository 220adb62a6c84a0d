"""What other releases from 0.9 to 0.21 had and gym 0.15.7 lacks, and where each now comes from."""

from __future__ import annotations

from graphrt._patching.names import Moved, Row, Unsupported

_HERE = "graphrt.legacy.gym"
_NO_SCOREBOARD = "OpenAI's scoreboard closed in 2017. Remove the call; Monitor keeps the results in its folder."
_NO_BENCHMARKS = "Benchmark suites ended with gym 0.9.5. List the env ids yourself."
OWN_RELEASE = "Install the gym release that had it into the project: graphrt install gym=={}"

PACKAGES: list[Row] = [Moved("atari_py", f"{_HERE}.atari_py")]

# The wrappers of 0.16 to 0.21 come from 0.23, whose archive pip can still read. They compute the same there.
_LATER_WRAPPERS = {
    "NormalizeObservation": "normalize", "NormalizeReward": "normalize", "OrderEnforcing": "order_enforcing",
    "RecordVideo": "record_video", "TimeAwareObservation": "time_aware_observation",
}
# The module's name here: its release and file.
BORROWED = {
    "gym.envs.box2d.bipedal_walker_v2": ("gym-0.12.1", "gym/envs/box2d/bipedal_walker.py"),
    "gym.envs.toy_text.taxi_v2": ("gym-0.12.1", "gym/envs/toy_text/taxi.py"),
    "gym.wrappers.dict": ("gym-0.12.1", "gym/wrappers/dict.py"),
    **{f"gym.wrappers.{file}": ("gym-0.23.1", f"gym/wrappers/{file}.py") for file in _LATER_WRAPPERS.values()},
    "gym.wrappers.vector_statistics": ("gym-0.23.1", "gym/wrappers/record_episode_statistics.py"),
}

OTHER_RELEASES: list[Row] = [
    *(Moved(f"gym.wrappers.{name}", f"gym.wrappers.{file}:{name}") for name, file in _LATER_WRAPPERS.items()),
    Moved("gym.core.Space", "gym.spaces:Space"),
    Moved("gym.logger.warning", "gym.logger:warn"),
    Moved("gym.monitoring", "gym.wrappers.monitoring"),
    Moved("gym.spaces.dict_space", "gym.spaces.dict"),
    Moved("gym.spaces.flatten_space", f"{_HERE}.spaces:flatten_space"),
    Moved("gym.spaces.prng", f"{_HERE}.prng"),
    Moved("gym.spaces.seed", f"{_HERE}.prng:seed"),
    Moved("gym.spaces.tuple_space", "gym.spaces.tuple"),
    Moved("gym.spaces.utils.flatten_space", f"{_HERE}.spaces:flatten_space"),
    Moved("gym.undo_logger_setup", f"{_HERE}.habits:undo_logger_setup"),
    Moved("gym.utils.reraise", f"{_HERE}.habits:reraise"),
    Moved("gym.wrappers.FlattenDictWrapper", "gym.wrappers.dict:FlattenDictWrapper"),
    Moved("gym.wrappers.SkipWrapper", f"{_HERE}.frame_skipping:SkipWrapper"),
    Moved("gym.wrappers.frame_skipping", f"{_HERE}.frame_skipping"),
    Moved("gym.wrappers.monitoring.Monitor", "gym.wrappers.monitor:Monitor"),
    Moved("gym.wrappers.monitoring.StatsRecorder", "gym.wrappers.monitoring.stats_recorder:StatsRecorder"),
    Moved("gym.wrappers.monitoring.VideoRecorder", "gym.wrappers.monitoring.video_recorder:VideoRecorder"),
    Moved("gym.wrappers.monitoring.load_results", "gym.wrappers.monitor:load_results"),
    Unsupported("gym.benchmark_spec", _NO_BENCHMARKS),
    Unsupported("gym.benchmarks", _NO_BENCHMARKS, module=True),
    Unsupported("gym.scoreboard", _NO_SCOREBOARD, module=True),
    Unsupported("gym.upload", _NO_SCOREBOARD),
    Unsupported("gym.vector.VectorEnvWrapper", OWN_RELEASE.format("0.17.3")),
]
