import pickle

import numpy as np
import pytest
import tensorflow as tf
from matplotlib.image import imread
from numpy.testing import assert_allclose, assert_array_equal

from graphrt import GraphrtError
from graphrt.preprocessing import Augmenter


def numbered(count, *shape, dtype=np.float32):
    return np.broadcast_to(np.arange(np.prod(shape)).reshape(shape), (count, *shape)).astype(dtype)


def distinct(images):
    return {image.tobytes() for image in images}


@pytest.mark.parametrize("channels", [1, 5])
@pytest.mark.parametrize(
    ("options", "shape", "variants"),
    [
        ({"flips": "horizontal"}, (2, 3), lambda x: [x, x[:, ::-1]]),
        ({"flips": ["vertical"]}, (2, 3), lambda x: [x, x[::-1]]),
        ({"flips": True}, (2, 3), lambda x: [x[::a, ::b] for a in (1, -1) for b in (1, -1)]),
        ({"quarter_turns": True}, (3, 3), lambda x: [np.rot90(x, k) for k in range(4)]),
        (
            {"quarter_turns": True, "flips": True},
            (3, 3),
            lambda x: [np.rot90(y, k) for y in (x, x[::-1]) for k in range(4)],
        ),
        ({"crop": (2, 2)}, (3, 4), lambda x: [x[a : a + 2, b : b + 2] for a in range(2) for b in range(3)]),
        (
            {"flips": True, "dimensions": 3},
            (2, 3, 4),
            lambda x: [x[::a, ::b, ::c] for a in (1, -1) for b in (1, -1) for c in (1, -1)],
        ),
        (
            {"quarter_turns": True, "crop": (1, 2, 2), "dimensions": 3},
            (2, 2, 2),
            lambda x: [np.rot90(x[a : a + 1], k, (1, 2)) for a in range(2) for k in range(4)],
        ),
    ],
)
def test_geometry_gives_exactly_these_variants_evenly(options, shape, variants, channels):
    images = numbered(800, *shape, channels, dtype=np.uint8)
    found, masks = Augmenter(**options, seed=0)(images, images[..., 0].astype(np.int64))
    assert distinct(found) == distinct(variants(images[0]))
    counts = np.unique(found.reshape(800, -1), axis=0, return_counts=True)[1]
    assert counts.min() > 0.7 * counts.mean()
    assert_array_equal(masks, found[..., 0])
    assert_array_equal(images, numbered(800, *shape, channels))


def test_values_follow_their_distributions_and_leave_the_mask_alone():
    images = numbered(1000, 4, 4, 2, dtype=np.float64)
    found, masks = Augmenter(brightness=10, contrast=(0.5, 2), seed=0)(images, images > 9)
    shift = found.mean((1, 2)) - images.mean((1, 2))
    factor = found.std((1, 2)) / images.std((1, 2))
    assert_allclose(
        [*np.quantile(shift, [0, 0.5, 1]) / 10, *np.quantile(factor, [0, 0.5, 1])], [-1, 0, 1, 0.5, 1.25, 2], atol=0.08
    )
    assert_allclose(shift[:, 0], shift[:, 1])
    assert abs(np.corrcoef(shift[:, 0], factor[:, 0])[0, 1]) < 0.1 and found.dtype == np.float64
    assert_array_equal(masks, images > 9)
    assert (Augmenter(noise=3, seed=0)(images) - images).std() == pytest.approx(3, rel=0.05)
    assert Augmenter(brightness=99, clip=(0, 31))(images).max() == 31


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16])
def test_integers_do_not_wrap_around(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    images = np.tile(np.array([low, high], dtype).reshape(1, 1, 2, 1), (200, 1, 1, 1))
    found = Augmenter(brightness=50, seed=0)(images)
    assert found.dtype == dtype and len(distinct(found)) > 50
    assert np.abs(found.astype(int) - images).max() <= 50


def test_seeds_repeat_and_calls_differ():
    images = numbered(4, 8, 8, 1)
    first, second = (Augmenter(flips=True, noise=1, seed=1) for _ in range(2))
    results = [first(images), first(images), first(images[:, :5])]
    assert_array_equal(second(images), results[0])
    assert_array_equal(pickle.loads(pickle.dumps(second))(images), results[1])
    assert not np.array_equal(results[0], results[1]) and len(first._runtimes) == 1


def test_in_the_users_graph_and_in_tf_data():
    images = numbered(40, 4, 4, 1)

    def in_graph():
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            given = tf.compat.v1.placeholder(tf.float32, [None, 4, 4, 1])
            result = Augmenter(flips=True, crop=(3, 3), brightness=1, seed=1)(given)
            assert result.shape.as_list() == [None, 3, 3, 1]
            return [session.run(result, {given: images}) for _ in range(2)]

    runs = in_graph()
    assert_array_equal(runs, in_graph())
    assert not np.array_equal(*runs)
    pairs = list(tf.data.Dataset.from_tensor_slices((images, images[..., 0])).map(Augmenter(flips=True, seed=1).one))
    assert len(distinct(image.numpy() for image, _ in pairs)) == 4
    assert all(np.array_equal(image[..., 0], mask) for image, mask in pairs)
    assert tf.is_tensor(Augmenter(flips=True)(tf.constant(images)))


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"flips": "depth"}, [], "flips"),
        ({"contrast": 0.5}, [], "contrast"),
        ({"brightness": -1}, [], "brightness"),
        ({}, [np.zeros((4, 4, 1))], r"one\(\)"),
        ({"crop": (9, 9)}, [np.zeros((1, 4, 4, 1))], "at most"),
        ({"quarter_turns": True}, [np.zeros((1, 4, 5, 1))], "equal"),
        ({}, [np.zeros((1, 4, 4, 1)), np.zeros((1, 4, 3))], "masks"),
    ],
)
def test_bad_input(options, arguments, message):
    with pytest.raises(GraphrtError, match=message):
        Augmenter(**options)(*arguments)


@pytest.mark.parametrize("shape", [(8, 8, 3), (3, 8, 8, 2)])
def test_contact_sheet(tmp_path, shape):
    images = numbered(2, *shape, dtype=np.uint16)
    augmenter, twin = (Augmenter(flips=True, noise=9, dimensions=len(shape) - 1, seed=0) for _ in range(2))
    augmenter.contact_sheet(images, tmp_path / "sheet.png", images[..., 0] % 5 > 2, variants=3)
    assert imread(tmp_path / "sheet.png").shape[:2] == (350, 640)
    assert_array_equal(augmenter(images), twin(images))


@pytest.mark.parametrize("options", [{}, {"brightness": 1}, {"crop": (4, 4)}, {"flips": True}])
def test_results_are_new_arrays_even_where_nothing_changes(options):
    buffer = np.zeros(80, np.float32)
    images = buffer[-buffer.ctypes.data % 64 // 4 :][:16].reshape(1, 4, 4, 1)  # TensorFlow borrows an aligned array.
    for result in Augmenter(**options)(images, images):
        result[:] = 7
    assert not buffer.any()
