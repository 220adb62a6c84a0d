"""Ops that look as if they were in their graph, but enter it only when something needs the real node.

TensorFlow cannot take an op out of a graph, so staying out is the only way for a loop's ops to be freed.
"""
