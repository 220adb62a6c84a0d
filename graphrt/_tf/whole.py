"""Importing this loads all of TensorFlow that `lean_import` has left out so far."""

from graphrt._tf import lean_import

for _name in lean_import.implementation_modules():
    lean_import.implementation(_name)
