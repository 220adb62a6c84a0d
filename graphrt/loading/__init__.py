"""Encoder, and load_encoder with its formats."""
