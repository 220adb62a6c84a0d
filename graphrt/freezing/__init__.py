"""Turns a trained graph into a pure function of one input: constants for weights, nothing left of training."""
