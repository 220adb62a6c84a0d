"""The part of `graphrt verify` that also runs on the old machine, zipped into one file.

It needs only Python 2.7 or 3.5+, NumPy and TensorFlow 1.x, so it has no annotations and imports nothing of graphrt.
"""
