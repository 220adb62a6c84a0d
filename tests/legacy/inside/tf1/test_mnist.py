import functools
import gzip
import http.server
import struct
import threading

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.examples.tutorials.mnist import input_data

from graphrt.errors import GraphrtError


@pytest.fixture
def files(tmp_path):
    """Image i is filled with the value i, and its label is i % 10."""
    folder = tmp_path / "données MNIST"
    folder.mkdir()
    for part, count in [("train", 12), ("t10k", 3)]:
        values = np.arange(count, dtype=np.uint8)
        images = struct.pack(">4I", 2051, count, 28, 28) + values.repeat(784).tobytes()
        (folder / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
        labels = struct.pack(">2I", 2049, count) + (values % 10).tobytes()
        (folder / f"{part}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(labels))
    return folder


@pytest.fixture(autouse=True)
def server(files, monkeypatch):
    """Stands in for the mirrors, so that no test leaves this machine. The first of the two has nothing."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=files)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        address = f"http://127.0.0.1:{running.server_port}/"
        monkeypatch.setattr(input_data, "_MIRRORS", (f"{address}gone/", address))
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield address
        running.shutdown()


def test_local_files(files):
    mnist = input_data.read_data_sets(str(files), one_hot=True, validation_size=2)
    assert [part.num_examples for part in mnist] == [10, 2, 3]
    assert (mnist.train.images.shape, mnist.train.images.dtype) == ((10, 784), np.float32)
    assert mnist.train.images[0, 0] == pytest.approx(2 / 255)
    assert mnist.test.labels[2].tolist() == [0, 0, 1, 0, 0, 0, 0, 0, 0, 0]


def test_unpacked_files(files):
    for path in list(files.iterdir()):
        path.with_name(path.stem.replace("-idx", ".idx")).write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    mnist = input_data.read_data_sets(files, validation_size=0, reshape=False, dtype=tf.uint8)
    assert mnist.train.images[5].shape == (28, 28, 1) and mnist.train.images[5].max() == 5


def test_seeded_batches_are_those_of_tf115(files):
    with tf.Graph().as_default():
        train = input_data.read_data_sets(files, validation_size=2, dtype=tf.uint8, seed=1).train
    batches = [train.next_batch(4) for _ in range(3)]
    assert [labels.tolist() for _, labels in batches] == [[4, 1, 8, 6], [2, 5, 3, 9], [0, 7, 7, 5]]
    assert all((images[:, 0] % 10 == labels).all() for images, labels in batches)
    assert train.epochs_completed == 1


def test_the_retired_address_goes_to_a_mirror_that_answers(tmp_path):
    old_home = "http://127.0.0.1:1/yann.lecun.com/exdb/mnist/"
    assert input_data.read_data_sets(tmp_path / "new", validation_size=0, source_url=old_home).test.num_examples == 3
    assert len(list((tmp_path / "new").iterdir())) == 4


def test_another_address_never_falls_back_to_mnist(server, tmp_path):
    fashion = server.replace("http:", "HTTP:") + "fashion/"
    with pytest.raises(OSError, match="(?s)Put a copy in .*new.*404"):
        input_data.read_data_sets(tmp_path / "new", source_url=fashion)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "damage", [lambda content: content[:40], lambda content: b"<html>Forbidden</html>", lambda _: b""]
)
def test_a_damaged_file_is_named(files, damage):
    path = files / "train-images-idx3-ubyte.gz"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(GraphrtError, match="train-images.*Delete it"):
        input_data.read_data_sets(files)
