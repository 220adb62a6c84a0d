import warnings

import pytest


def test_warns_none_records_and_requires_nothing():
    with pytest.warns(None) as quiet:
        pass
    with pytest.warns(None) as noisy:
        warnings.warn("old", DeprecationWarning, stacklevel=1)
    assert (len(quiet), len(noisy)) == (0, 1)


class TestNoseStyle:
    events = []

    def setup(self):
        self.events.append("setup")

    def teardown(self):
        self.events.append("teardown")

    def test_first(self):
        assert self.events[-1] == "setup"

    def test_second(self):
        assert self.events in (["setup"], ["setup", "teardown", "setup"])
