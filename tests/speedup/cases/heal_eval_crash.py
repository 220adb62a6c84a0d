# ruff: noqa
import tensorflow as tf
junk = []
for n in range(8):
    with tf.Graph().as_default(), tf.Session() as sess:
        for step in range(6):
            try:
                sess.run(eval("tf.check_numerics(tf.constant(%s), 'bad')" % ("float('nan')" if step == 5 else step * 1.0)))
            except tf.errors.InvalidArgumentError:
                pass
            junk.append([bytes(size) for size in range(150, 400, 8)])
print("done")
