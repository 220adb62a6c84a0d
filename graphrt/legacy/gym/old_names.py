"""The names that gym has dropped, and where each now comes from."""

from __future__ import annotations

from graphrt._patching.names import Moved, Row, Unsupported

_API = "graphrt.legacy.gym.api"
_ENVS = "graphrt.legacy.gym.envs"
_NO_SCOREBOARD = "OpenAI's scoreboard closed in 2017. Remove the call; Monitor keeps the results in its folder."
NO_ROBOTICS = "These envs are now in the gymnasium-robotics package, under newer ids."

_EVERY_VERSION: list[Row] = [
    Moved("gym.envs.atari", f"{_ENVS}.atari"),
    Moved("gym.envs.atari.atari_env", f"{_ENVS}.atari"),
    Moved("gym.envs.atari.environment", f"{_ENVS}.atari"),
]

_UNTIL_0_25: list[Row] = [
    Moved("gym.utils.seeding.create_seed", f"{_API}.seeding:create_seed"),
    Moved("gym.utils.seeding.hash_seed", f"{_API}.seeding:hash_seed"),
    Moved("gym.utils.seeding._int_list_from_bigint", f"{_API}.seeding:words_of"),
    Moved("gym.wrappers.monitoring.video_recorder.ImageEncoder", f"{_API}.video:ImageEncoder"),
    Moved("gym.wrappers.monitoring.video_recorder.TextEncoder", f"{_API}.video:TextEncoder"),
]

_ONLY_0_25: list[Row] = [
    Moved("gym.utils.step_api_compatibility.step_to_new_api", f"{_API}.steps:five_values"),
    Moved("gym.utils.step_api_compatibility.step_to_old_api", f"{_API}.steps:four_values"),
    Unsupported("gym.utils.renderer", "Return the frame from your env's render() directly.", module=True),
]

_RETIRED_TOY_TEXT = {
    "guessing_game": ["GuessingGame"],
    "hotter_colder": ["HotterColder"],
    "kellycoinflip": ["KellyCoinflipEnv", "KellyCoinflipGeneralizedEnv"],
    "nchain": ["NChainEnv"],
    "roulette": ["RouletteEnv"],
}
_ALGORITHMIC_MODULES = ("algorithmic_env", "copy_", "duplicated_input", "repeat_copy", "reverse", "reversed_addition")

_CLASSIC: list[Row] = [
    Moved("atari_py", f"{_ENVS}.emulator"),
    Moved("gym.GoalEnv", f"{_API}.core:GoalEnv"),
    Moved("gym.core.GoalEnv", f"{_API}.core:GoalEnv"),
    Moved("gym.core.Space", "gym.spaces:Space"),
    Moved("gym.undo_logger_setup", f"{_API}.utilities:undo_logger_setup"),
    Moved("gym.envs.registration.env_id_re", f"{_API}.registry:VERSIONED_ID"),
    Moved("gym.envs.registration.EnvRegistry", f"{_API}.registry:EnvRegistry"),
    Moved("gym.envs.algorithmic", f"{_ENVS}.algorithmic"),
    *(Moved(f"gym.envs.algorithmic.{module}", f"{_ENVS}.algorithmic") for module in _ALGORITHMIC_MODULES),
    Moved("gym.envs.classic_control.rendering", f"{_ENVS}.rendering"),
    Moved("gym.envs.toy_text.discrete", f"{_ENVS}.discrete"),
    *(Moved(f"gym.envs.toy_text.{module}", f"{_ENVS}.games") for module in _RETIRED_TOY_TEXT),
    *(
        Moved(f"gym.envs.toy_text.{name}", f"{_ENVS}.games:{name}")
        for classes in _RETIRED_TOY_TEXT.values()
        for name in classes
    ),
    Moved("gym.monitoring", "gym.wrappers.monitoring"),
    Moved("gym.spaces.dict_space", "gym.spaces.dict"),
    Moved("gym.spaces.tuple_space", "gym.spaces.tuple"),
    Moved("gym.spaces.prng", f"{_API}.prng"),
    Moved("gym.spaces.seed", f"{_API}.prng:seed"),
    Moved("gym.utils.atomic_write", f"{_API}.utilities"),
    Moved("gym.utils.closer", f"{_API}.utilities"),
    Moved("gym.utils.json_utils", f"{_API}.utilities"),
    Moved("gym.utils.reraise", f"{_API}.utilities:reraise"),
    Moved("gym.wrappers.FlattenDictWrapper", f"{_API}.wrappers:FlattenDictWrapper"),
    Moved("gym.wrappers.Monitor", f"{_API}.monitor:Monitor"),
    Moved("gym.wrappers.SkipWrapper", f"{_API}.wrappers:SkipWrapper"),
    Moved("gym.wrappers.dict", f"{_API}.wrappers"),
    Moved("gym.wrappers.frame_skipping", f"{_API}.wrappers"),
    Moved("gym.wrappers.monitor", f"{_API}.monitor"),
    Moved("gym.wrappers.monitoring.Monitor", f"{_API}.monitor:Monitor"),
    Moved("gym.wrappers.monitoring.StatsRecorder", f"{_API}.statistics:StatsRecorder"),
    Moved("gym.wrappers.monitoring.VideoRecorder", f"{_API}.video:VideoRecorder"),
    Moved("gym.wrappers.monitoring.load_results", f"{_API}.statistics:load_results"),
    Moved("gym.wrappers.monitoring.stats_recorder", f"{_API}.statistics"),
    Unsupported("gym.benchmark_spec", "Benchmark suites ended with gym 0.9.5. List the env ids yourself."),
    Unsupported("gym.benchmarks", "Benchmark suites ended with gym 0.9.5. List the env ids yourself.", module=True),
    Unsupported("gym.envs.robotics", NO_ROBOTICS, module=True),
    Unsupported("gym.envs.unittest", "Copy the env's file from gym 0.21 into your project.", module=True),
    Unsupported("gym.scoreboard", _NO_SCOREBOARD, module=True),
    Unsupported("gym.upload", _NO_SCOREBOARD),
]


def rows(version: str) -> list[Row]:
    return _EVERY_VERSION + {"0.15": _UNTIL_0_25 + _CLASSIC, "0.25": _UNTIL_0_25 + _ONLY_0_25, "0.26": []}[version]
