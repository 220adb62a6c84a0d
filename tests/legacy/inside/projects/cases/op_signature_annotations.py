# ruff: noqa
# tensorflow-probability 0.8 refuses to import unless its copies have the same argspec as the ops.
import tensorflow.compat.v2 as tf
from tensorflow.python.util import tf_inspect
def binary(x, y, name=None): pass
for name in ("greater", "less", "equal", "logical_and", "logical_or", "maximum", "minimum"):
    print(name, tf_inspect.getfullargspec(getattr(tf, name)) == tf_inspect.getfullargspec(binary))
