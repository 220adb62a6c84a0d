import os
import sys
from unittest import mock

import pytest

from graphrt._tf import quiet


@pytest.fixture(autouse=True)
def usual_level(monkeypatch):
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", "3")


def test_chatter_is_dropped_and_the_rest_passed_on(capfd):
    with quiet.quiet_startup():
        os.write(2, b"To enable the following instructions: AVX2\nA real problem\n")
    assert capfd.readouterr().err == "A real problem\n"


def test_a_windows_console_keeps_its_descriptor():
    with mock.patch.object(sys, "platform", "win32"), mock.patch.object(os, "isatty", return_value=True):
        before = os.fstat(2)
        with quiet.quiet_startup():
            assert os.path.samestat(os.fstat(2), before)


def test_the_descriptor_comes_back_when_the_stream_fails(capfd):
    broken = mock.Mock(**{"flush.side_effect": [None, OSError(6, "The handle is invalid")]})
    with mock.patch.object(sys, "stderr", broken), quiet.quiet_startup():
        pass
    os.write(2, b"afterwards")
    assert capfd.readouterr().err == "afterwards"
