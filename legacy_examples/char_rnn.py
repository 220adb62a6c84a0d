"""A character-level language model: two LSTM layers learn a text and go on writing it."""
from __future__ import print_function

import argparse
import io

import numpy as np
import tensorflow as tf
from tensorflow.contrib import rnn, seq2seq

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--text", help="a UTF-8 file to learn, instead of one sentence")
parser.add_argument("--steps", type=int, default=100, help="try 5000 with a book")
args = parser.parse_args()

text = "build the graph once, then run it many times. " * 10
if args.text:
    with io.open(args.text, encoding="utf-8") as file:
        text = file.read()
alphabet = sorted(set(text))
data = np.array([alphabet.index(letter) for letter in text])
BATCH, LENGTH = 16, 16

np.random.seed(0)
tf.set_random_seed(0)
inputs = tf.placeholder(tf.int32, [None, None])
targets = tf.placeholder(tf.int32, [None, None])
cell = rnn.MultiRNNCell([rnn.BasicLSTMCell(32) for _ in range(2)])
start_state = cell.zero_state(tf.shape(inputs)[0], tf.float32)
embedded = tf.nn.embedding_lookup(tf.get_variable("embedding", [len(alphabet), 16]), inputs)
outputs, end_state = tf.nn.dynamic_rnn(cell, embedded, initial_state=start_state)
logits = tf.layers.dense(outputs, len(alphabet))
loss = seq2seq.sequence_loss(logits, targets, tf.ones_like(targets, tf.float32))
gradients, _ = tf.clip_by_global_norm(tf.gradients(loss, tf.trainable_variables()), 5)
train = tf.train.AdamOptimizer(0.03).apply_gradients(zip(gradients, tf.trainable_variables()))

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for _ in range(args.steps):
        rows = data[np.random.randint(len(data) - LENGTH, size=(BATCH, 1)) + np.arange(LENGTH + 1)]
        _, last_loss = sess.run([train, loss], {inputs: rows[:, :-1], targets: rows[:, 1:]})

    written = list(data[:6])
    feed = {inputs: [written]}
    for _ in range(40):
        scores, state = sess.run([logits, end_state], feed)
        written.append(scores[0, -1].argmax())
        feed = {inputs: [written[-1:]], start_state: state}

print("".join(alphabet[index] for index in written))
print("loss fell by: %.2f" % (np.log(len(alphabet)) - last_loss))
