"""Catches graphs that keep growing. Every pytest run imports this package, so it stays empty."""
