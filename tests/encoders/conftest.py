import pytest
import tensorflow.compat.v1 as tf

from graphrt._tf.legacy_layers import keras_classes_kept, repair_layers


@pytest.fixture
def sess():
    """A graph of the user's own, with its Session."""
    repair_layers()
    with keras_classes_kept(), tf.Graph().as_default(), tf.Session() as session:
        yield session
