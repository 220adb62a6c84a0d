import contextlib

import pytest
import tensorflow.compat.v1 as tf
from tensorflow.python.client.session import BaseSession

from graphrt.speedup import switch


@pytest.fixture(scope="session")
def mode():
    """A block with a fresh graph under "stock", "fast" or "heal". It gives the fetches that took the stock path."""

    @contextlib.contextmanager
    def block(name, control_flow_v2=False):
        stock_runs, stock = [], BaseSession._run
        was_v2 = tf.control_flow_v2_enabled()
        tf.enable_control_flow_v2() if control_flow_v2 else tf.disable_control_flow_v2()
        BaseSession._run = lambda session, handle, fetches, *rest: (
            stock_runs.append(fetches),
            stock(session, handle, fetches, *rest),
        )[1]
        if name != "stock":
            switch.turn_on(heal=name == "heal")
        try:
            with tf.Graph().as_default():
                yield stock_runs
        finally:
            switch.turn_off()
            BaseSession._run = stock
            tf.enable_control_flow_v2() if was_v2 else tf.disable_control_flow_v2()

    return block


@pytest.fixture(scope="session")
def assert_same():
    """Equal in type and dtype at every level, and in value."""
    import numpy as np

    def check(found, expected, tolerance=0):
        assert type(found) is type(expected)
        if isinstance(expected, dict):
            assert list(found) == list(expected)
            check(list(found.values()), list(expected.values()), tolerance)
        elif isinstance(expected, list | tuple):
            assert len(found) == len(expected)
            for pair in zip(found, expected, strict=True):
                check(*pair, tolerance)
        elif isinstance(expected, np.ndarray | np.generic):
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            if expected.dtype.kind == "f":
                np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
            else:
                np.testing.assert_array_equal(found, expected)
        else:
            assert found == expected

    return check
