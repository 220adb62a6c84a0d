# ruff: noqa
# tensorflow-hub 0.7 takes its TF1 names with a star import.
names = {}
exec("from tensorflow.compat.v1 import *", names)
print([n for n in "estimator keras layers nn train flags app feature_column saved_model gfile logging Session".split() if n not in names])
print(names["estimator"].Exporter.__name__)
