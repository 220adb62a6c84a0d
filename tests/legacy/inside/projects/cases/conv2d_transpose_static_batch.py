# ruff: noqa
# The static shape of the result is output_shape, even if the batch size of the input is unknown.
import tensorflow as tf
x = tf.placeholder(tf.float32, [None, 2, 2, 3])
y = tf.nn.conv2d_transpose(x, tf.ones([3, 3, 5, 3]), output_shape=[4, 4, 4, 5], strides=[1, 2, 2, 1])
print(y.shape.as_list())
print(tf.reshape(y + 1, y.get_shape()).shape.as_list())
