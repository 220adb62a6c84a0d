"""planted.rec is from the real TensorFlow 1.15.5; see record_planted.py."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from graphrt.cli import main
from graphrt.errors import InputError
from graphrt.verify import closeness, sensitivity
from graphrt.verify.reading import Recording
from graphrt.verify.recorder.steps import Step
from graphrt.verify.replay import Pair
from graphrt.verify.verdict import Verdict

HERE = Path(__file__).parent
RECORDING, SCRIPT = str(HERE / "planted.rec"), str(HERE / "planted.py")
CAUSES = {
    "weights": "a random draw", "numpy_weights": "a feed", "op": "an op", "mask": "a random draw",
    "order": "a random draw", "py_func": "a feed", "gradient": "an op", "rate": "a feed", "dtype": "an op",
    "late_feed": "a feed", "error": "an op", "path": "a feed",
}


def verify(*arguments):
    return CliRunner().invoke(main, ["verify", *map(str, arguments)])


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder, faults = tmp_path_factory.mktemp("verdicts"), [*CAUSES, "none", "rounding"]
    subprocess.run([sys.executable, "-m", "graphrt", "run", HERE / "replay_each.py", *faults], cwd=folder, check=True,
                   timeout=600)
    return {fault: Verdict.load(folder / f"{fault}.json") for fault in faults}


@pytest.mark.parametrize("fault", CAUSES)
def test_a_planted_difference_is_found_at_its_line(verdicts, fault):
    difference = verdicts[fault].difference
    _, _, text = difference.origin_place or difference.place
    assert fault in text.partition("  # ")[2].split(), difference
    assert difference.cause == CAUSES[fault]
    assert difference.old != difference.new


@pytest.mark.parametrize("fault", ["none", "rounding"])
def test_rounding_is_no_difference(verdicts, fault):
    assert verdicts[fault][:1] + verdicts[fault][3:] == (9, None, None)


def test_the_command_explains_a_difference_and_overwrites_nothing(tmp_path, monkeypatch):
    project, elsewhere = tmp_path / "my projét", tmp_path / "results"
    for folder in (project, elsewhere):
        folder.mkdir()
        (folder / "log.txt").write_text("kept")
    (project / "train.py").write_text(f"""\
import shutil, tensorflow as tf
assert open("../results/log.txt").read() == "kept"
for path in ("log.txt", "../results/log.txt", {str(project / "log.txt")!r}):
    with open(path, "w") as file:
        file.write("lost")
    assert open(path).read() == "lost"
tf.gfile.DeleteRecursively({str(elsewhere)!r})
tf.gfile.MakeDirs({str(elsewhere / "new")!r})
shutil.rmtree("../results")
{Path(SCRIPT).read_text()}""", encoding="utf-8")
    monkeypatch.chdir(project)
    from_python_2 = rewritten(tmp_path / "old.rec", lambda name, old: old.replace(b"Python 3.", b"Python 2.")
                              if name == "recording.json" else old)
    result = verify("--against", from_python_2, "train.py", "late_feed")
    assert result.exit_code == 1 and '--run-options "--python 2"' in result.output, result.output
    assert "DIFFERENT in step 6, at train.py:" in result.output and "the feed x:0 at [3, 2] (1 of 64" in result.output
    assert [file.read_text() for file in tmp_path.glob("*/log.txt")] == ["kept", "kept"]
    assert sorted(file.name for file in tmp_path.glob("*/*")) == ["log.txt", "log.txt", "train.py"]


def test_the_command_passes_the_first_steps_and_fails_otherwise_for_a_crash(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SCRIPT, tmp_path)
    result = verify("--against", RECORDING, "--steps", 3, "planted.py", "late_feed")
    assert (result.exit_code, result.output[:5]) == (0, "SAME:"), result.output
    Path("crash.py").write_text("raise SystemExit('no data \\x1b[2J')")
    result = verify("--against", RECORDING, "crash.py")
    assert result.exit_code == 3 and "no data \\x1b" in result.output


@pytest.mark.parametrize("options", [[], ["--reference", "no-such-python"]])
def test_without_a_reference_it_says_how_to_build_one(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = verify(*options, SCRIPT)
    assert result.exit_code > 1 and "pip install tensorflow==1.15.5" in result.output


def test_record_does_not_overwrite_another_kind_of_file(tmp_path):
    (tmp_path / "train.py").write_text("kept")
    assert verify("--reference", sys.executable, "--record", tmp_path / "train.py", SCRIPT).exit_code == 2
    assert (tmp_path / "train.py").read_text() == "kept"


def test_the_recorder_is_one_file_that_needs_no_graphrt_and_refuses_tensorflow_2(tmp_path):
    assert verify("--write-recorder", tmp_path / "recorder.pyz").exit_code == 0
    (tmp_path / "tensorflow.py").write_text("__version__ = '2.4.0'")
    process = subprocess.run([sys.executable, "-S", "recorder.pyz", "--record", "out", SCRIPT], cwd=tmp_path, text=True,
                             capture_output=True, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert process.returncode > 1 and "has TensorFlow 2.4.0" in process.stderr


def rewritten(path, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(RECORDING) as old, zipfile.ZipFile(path, "w", compression) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def test_damaged_recordings_are_refused(tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([print], object))
    (tmp_path / "cut").write_bytes(Path(RECORDING).read_bytes()[:5000])
    for path in (
        tmp_path / "cut",
        rewritten(tmp_path / "pickle", lambda name, old: pickled.getvalue() if name.endswith(".npy") else old),
        rewritten(tmp_path / "packed", lambda name, old: old, zipfile.ZIP_DEFLATED),
    ):
        with pytest.raises(InputError, match="not a whole recording"):
            Recording(path).step(0)
    later = rewritten(tmp_path / "later", lambda name, old: json.dumps({**json.loads(old), "version": 2})
                      if name == "recording.json" else old)
    result = verify("--against", later, SCRIPT)
    assert result.exit_code == 3 and "version 2" in result.output


@pytest.mark.parametrize("old, new, is_close", [
    ([-1e9, 0.5, 0.25], [-1e9, 0.501, 0.25], False), ([1e-9], [2e-9], False), ([np.nan, 1], [np.nan, 1], True),
    ([np.nan], [0], False), ([np.inf], [-np.inf], False), ([1, 1e-9, 2], [1, -1e-9, 2], True), ([0], [1e-38], True),
])
def test_closeness_suits_any_scale(old, new, is_close):
    assert (closeness.distance(np.float32(old), np.float32(new)) <= closeness.TOLERANCE) == is_close


def test_rounding_is_tried_in_a_step_that_names_a_missing_gpu_and_fetches_its_input():
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default(), tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as session:
        x = tf.placeholder(tf.float32)
        with tf.device("/gpu:7"):
            double = 2 * x
        feeds = {x: np.array([0.3], np.float32)}
        step = Step(session, ["[0]", "[1]"], [x, double], [], feeds.items(), None)
        outcomes = list(sensitivity.trials(step, feeds, {}))
    assert [outcome[double][0] for outcome in outcomes] == pytest.approx([0.6] * 5, rel=1e-5)


def test_noise_that_is_larger_on_our_side_is_measured_in_the_references_units():
    start, old, ours, nudged = np.float32([[0], [1e-10], [1e-8], [-1e-8]])
    pair = Pair(None, old, ours, start)
    assert (pair.distance(), pair.movement(ours, nudged)) == pytest.approx((49.5, 100), rel=1e-4)
