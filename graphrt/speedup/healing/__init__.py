"""Keeps a loop that builds ops flat in time and memory, with the very numbers that it would have had."""
