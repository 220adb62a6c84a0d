"""The part of pyglet 1 and OpenGL that gym and its envs draw with, in NumPy, so that it needs no display."""
