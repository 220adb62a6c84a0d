# ruff: noqa
import numpy as np, tensorflow as tf
tf.contrib.seq2seq.gather_tree  # 1.15 registers the op when the module is first touched
tf.import_graph_def(tf.GraphDef.FromString(open("gather_tree.pb", "rb").read()), name="")
print(tf.Session().run("y:0", {"x:0": np.arange(6).reshape(3, 1, 2)}).tolist())
