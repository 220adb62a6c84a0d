"""The parts of `graphrt demo`."""
