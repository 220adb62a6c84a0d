import pickle
import runpy
from pathlib import Path

import cv2
import gymnasium
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage.color import rgb2gray
from skimage.transform import resize

from graphrt import GraphrtError, Spec, load_encoder
from graphrt.preprocessing import Apply, Cast, Channels, Crop, Flatten, Grey, Normalize, Preprocessor, Resize, Scale

Box = gymnasium.spaces.Box


def image(shape, dtype=np.uint8):
    values = np.random.default_rng(0).random(shape)
    return (values * np.iinfo(dtype).max).astype(dtype) if np.dtype(dtype).kind == "u" else values.astype(dtype)


def tf1_resize(picture, size):
    return (
        tf.image.resize_images(np.atleast_3d(picture), size)
        .numpy()
        .astype(np.float32)
        .reshape(size + picture.shape[2:])
    )


RESIZES = {
    "skimage": resize,
    "opencv-area": lambda picture, size: cv2.resize(picture, size[::-1], interpolation=cv2.INTER_AREA),
    "opencv-linear": lambda picture, size: cv2.resize(picture, size[::-1], interpolation=cv2.INTER_LINEAR),
    "tf1": tf1_resize,
}


def assert_as_library(found, expected):
    """OpenCV computes integer images in fixed point, which can differ by one level."""
    expected = expected.reshape(found.shape)
    assert found.dtype == (expected.dtype if expected.dtype.kind == "u" else np.float32)
    assert_allclose(
        found.astype(float), expected, rtol=0, atol=1 if found.dtype.kind == "u" else 1e-5 * max(1, expected.max())
    )


@pytest.mark.parametrize("method", RESIZES)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    st.tuples(st.integers(5, 90), st.integers(2, 400)),
    st.tuples(st.integers(1, 90), st.integers(1, 130)),
    st.sampled_from([(), (1,), (3,), (4,)]),
    st.sampled_from([np.uint8, np.uint16, np.float32]),
)
def test_resize_equals_the_library(method, size, new_size, channels, dtype):
    picture = image(size + channels, dtype)
    assert_as_library(Preprocessor([Resize(*new_size, method)])(picture), RESIZES[method](picture, new_size))


@settings(max_examples=16, derandomize=True, deadline=None, database=None)
@given(
    st.tuples(st.integers(5, 210), st.integers(5, 160)),
    st.tuples(st.integers(1, 90), st.integers(1, 90)),
    st.sampled_from([((), np.uint8), ((3,), np.uint8), ((), np.float32)]),
    st.sampled_from(["nearest", "bilinear", "bicubic", "lanczos"]),
)
def test_resize_equals_pillow(size, new_size, kind, kernel):
    picture = image(size + kind[0], kind[1])
    resized = Image.fromarray(picture)
    for step in ((new_size[1], size[0]), new_size[::-1]):  # Columns first, which today's Pillow may not do.
        resized = resized.resize(step, Image.Resampling[kernel.upper()])
    expected = np.asarray(resized)
    found = Preprocessor([Resize(*new_size, f"pillow-{kernel}")])(picture)
    assert found.dtype == expected.dtype
    assert_allclose(found, expected, rtol=0, atol=1e-5)


def test_resize_equals_the_real_imresize():
    recorder = runpy.run_path(str(Path(__file__).with_name("record_imresize.py")))
    found = [
        Preprocessor([Resize(*size, "imresize" if kernel == "bilinear" else f"imresize-{kernel}")])(
            recorder["picture"](dtype, shape)
        )
        for dtype, shape, size, kernel in recorder["CASES"]
    ]
    assert_array_equal(np.concatenate(found, axis=None), np.load(recorder["PATH"]))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("shape", [(210, 160, 3), (7, 5, 3)])
def test_grey_equals_the_library(shape, dtype):
    picture = image(shape, dtype)
    assert_as_library(Preprocessor([Grey("skimage")])(picture), rgb2gray(picture))
    found, expected = Preprocessor([Grey("opencv")])(picture), cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    assert_allclose(found.astype(float), expected, atol={np.uint8: 1, np.uint16: 2, np.float32: 1e-6}[dtype])
    assert found.dtype == dtype


def test_layout_and_value_steps_with_exact_bounds():
    steps = [
        Crop(top=1, right=2),
        Channels((2, 1, 0)),
        Scale(0, 1),
        Normalize((0.1, 0.2, 0.3), (1, 2, 4)),
        Channels(axis="first"),
        Apply(lambda batch: batch * 2),
        Cast("float64"),
        Flatten(),
    ]
    pictures = image((300, 60, 70, 3))
    expected = ((pictures[:, 1:, :-2, ::-1] / 255 - [0.1, 0.2, 0.3]) / [1, 2, 4]).transpose(0, 3, 1, 2) * 2
    preprocessor = pickle.loads(pickle.dumps(Preprocessor(steps, Spec((60, 70, 3), "uint8"))))
    assert_allclose(preprocessor.batch(pictures), expected.reshape(300, -1), atol=1e-6)
    assert preprocessor.output_spec == Spec((3 * 59 * 68,), "float64") and preprocessor.graph.finalized
    back = Preprocessor([Channels(axis="first"), Channels(axis="last"), Scale(-1, 1), Scale(0, 255), Cast("uint8")])
    assert_array_equal(back(pictures[0]), pictures[0])


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Grey("skimage"), Resize(8, 8, "skimage"), Normalize(127.5, 127.5)], "already give 0 to 1"),
        ([Scale(0, 1), Scale(-1, 1, source=(0, 255))], "sliver"),
        ([Normalize(0.45, 0.22)], r"Scale\(0, 1\)"),
        ([Scale(0, 1), Cast("uint8")], r"Scale\(0, 255\)"),
        ([Scale(0, 1000), Cast("uint8")], "can hold"),
        ([lambda batch: tf.cast(batch, tf.float32), Scale()], "source="),
        ([Grey(), Grey()], "RGB"),
        ([Crop(top=10, bottom=10)], "margins"),
        ([Channels(axis="first"), Resize(4, 4, "tf1")], "channels last"),
        ([Channels((3,))], "numbered from 0"),
        ([Normalize((1, 2))], "per channel"),
        ([lambda batch: 1], "batch tensor"),
        ([lambda batch: tf.cast(batch, tf.float32) * tf.Variable(1.0)], "state"),
        ([Grey], "list of steps"),
    ],
)
def test_mistakes_are_caught_before_any_data(steps, message):
    with pytest.raises(GraphrtError, match=message):
        Preprocessor(steps, Box(0, 255, (20, 20, 3), np.uint8))


def test_floats_that_are_already_scaled_are_noticed():
    with pytest.raises(GraphrtError, match="sliver"):
        Preprocessor([Normalize(127.5, 127.5)])(image((8, 8), np.float32))
    built_for_floats = Preprocessor([Grey("skimage")], Box(0, 1, (8, 8, 3)))
    with pytest.raises(GraphrtError, match="another scale"):
        built_for_floats(image((8, 8, 3)))


def test_in_one_graph_with_the_encoder(models, tmp_path):
    path, frames = models / "conv_slim/checkpoint", image((3, 100, 80, 3))
    steps = [Resize(64, 64, "skimage"), lambda batch: batch * 255]
    expected = load_encoder(path).batch([resize(frame, (64, 64)) * 255 for frame in frames])
    encoder = load_encoder(path, preprocess=steps)
    assert encoder.graph.finalized
    assert_allclose(encoder.batch(frames), expected, atol=1e-4)
    assert encoder.input_spec == Spec((100, 80, 3), "uint8") and encoder.graph.finalized
    assert [op.type for op in encoder.graph.get_operations()].count("Placeholder") == 1
    twin = pickle.loads(pickle.dumps(encoder))
    twin.reload()
    twin.reload(encoder)
    twin.reload(load_encoder(path))
    encoder.save(tmp_path / "whole.pb")
    for other in (twin, load_encoder(tmp_path / "whole.pb")):
        assert_allclose(other(frames[0]), expected[0], atol=1e-4)
    with pytest.raises(GraphrtError, match=r"\(64, 64, 3\).*\(32, 32, 3\)"):
        load_encoder(path, preprocess=Preprocessor([Resize(32, 32, "tf1")], Spec((100, 80, 3), "uint8")))


@pytest.mark.parametrize("case", ["fixed_batch", "no_batch_axis"])
def test_in_front_of_odd_batch_layouts(models, case):
    expected = np.load(models / "awkward" / case / "expected.npz")
    encoder = load_encoder(
        models / "awkward" / case / "model", output="latent", preprocess=[Normalize(1, 2), Flatten()]
    )
    assert_allclose(encoder.batch(expected["inputs"][:2].reshape(2, 2, 2) * 2 + 1), expected["latents"][:2], atol=1e-5)
