"""Run on Python 3.7 with SciPy 1.2, pandas 0.25 and Pillow to write data/python_3_7.json.

The test runs the same cases under the layer.
"""

import base64
import collections
import fractions
import inspect
import io
import json
import os
import random
import threading
import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import scipy.integrate
import scipy.misc
import scipy.signal
import scipy.stats

RECORD = os.path.join(os.path.dirname(__file__), "data", "python_3_7.json")
MODULES = base64, collections, fractions, inspect, threading, ElementTree, scipy

GREY = np.random.RandomState(0).rand(4, 5) * 3 - 1
COLOUR = np.random.RandomState(1).randint(0, 256, (5, 6, 3)).astype(np.uint8)

EXPRESSIONS = [
    "isinstance([], collections.Iterable)", "base64.encodestring(b'a')", "fractions.gcd(4, -6)",
    "tuple(inspect.getargspec(lambda a, b=1, **c: 0))", "inspect.getargspec(lambda **c: 0).keywords",
    "json.loads('[1]', encoding='utf-8')", "threading.Thread().isAlive()",
    "random.Random(np.int64(7)).random()", "random.Random(np.int32(-7)).random()", "random.Random((1.5)).random()",
    "seeded(np.uint8(3)).sample({1, 2, 3, 4}, 2)", "seeded(1).sample({1: 0, 2: 0, 3: 0}.keys(), 2)",
    "seeded(1).randint(0, 10.0)", "shuffled()",
    "[child.tag for child in ElementTree.fromstring('<a><b/></a>').getchildren()]",
    "len(list(ElementTree.fromstring('<a><b/><b/></a>').getiterator('b')))",
    "scipy.misc.imresize(COLOUR, (3, 2))", "scipy.misc.imresize(COLOUR, 50, 'nearest')",
    "scipy.misc.imresize(GREY, 0.5, interp='bicubic')", "scipy.misc.imresize(GREY, [2, 2, 1], mode='F')",
    "scipy.misc.imresize(COLOUR / 300.0, (2, 2))", "scipy.misc.imresize(COLOUR.transpose(2, 0, 1), (2, 2))",
    "scipy.misc.derivative(np.sin, 1.0, 0.1)", "scipy.misc.derivative(pow, 2.0, 0.5, 2, (5,), 5)",
    "scipy.misc.imrotate(GREY, 30)", "scipy.misc.bytescale(GREY, 0, 1, 200, 10)", "scipy.misc.bytescale(GREY * 0)",
    "np.array(scipy.misc.toimage(GREY, cmin=0, cmax=1))", "saved_and_read(GREY)",
    "saved_and_read(COLOUR, flatten=True)",
    "saved_and_read(GREY, mode='RGB')", "scipy.misc.logsumexp([1, 2])", "scipy.stats.mode([1, 2, 2])[0]",
    "scipy.integrate.cumtrapz([1, 2, 4])", "scipy.signal.gaussian(3, 1)", "scipy.sqrt(4.0)",
    "table().append(pd.Series([5, 6.5], index=['a', 'b'], name='z'))", "table().append(table(), ignore_index=True)",
    "table().append({'a': 7, 'b': 1.5}, ignore_index=True)", "table().append([{'a': 7, 'b': 1.5}])",
    "table().a.append(table().b)", "table().ix[0, 'b']", "table().ix['y', 1]", "table().ix[:1]", "table().ix[:, [1]]",
    "table().ix['x', :]", "table().ix[table().a > 1, 'b']", "pd.Series([5, 6], index=[1, 0]).ix[0]", "table().a[-1]",
    "table().a[[1, 0]]", "pd.Series([5, 6], index=[1, 0])[0]", "table().a['y']", "table().as_matrix()",
    "table().drop('a', 1)", "table().set_value('x', 'a', 9).get_value('x', 'a')", "table().applymap(str)",
    "[name for name, _ in table().iteritems()]", "pd.Series([1, None]).fillna(method='pad')",
    "pd.concat([table(), table()], 1)", "pd.read_csv(io.StringIO('a  b\\n1 2'), delim_whitespace=True)",
    "pd.read_csv(io.StringIO('a;b\\n1;2'), ';')", "pd.value_counts([3, 3, 4])",
]


def seeded(seed):
    random.seed(seed)
    return random


def shuffled():
    items = list(range(5))
    random.shuffle(items, random.Random(0).random)
    return items


def saved_and_read(image, **options):
    file = io.BytesIO()
    scipy.misc.imsave(file, image, "png")
    file.seek(0)
    return scipy.misc.imread(file, **options)


def table():
    return pd.DataFrame({"a": [1.0, 2.0], "b": [0.5, 1.5]}, index=["x", "y"])


def outcome(expression):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        value = eval(expression)
    if isinstance(value, (pd.Series, pd.DataFrame)):
        return repr(([list(axis) for axis in value.axes], value.values.tolist()))
    if isinstance(value, (np.ndarray, np.generic)):
        return f"{value.dtype} {np.round(value.astype(float), 4).tolist()}"
    return repr(value)


if __name__ == "__main__":
    with open(RECORD, "w") as file:
        json.dump({expression: outcome(expression) for expression in EXPRESSIONS}, file, indent=0)
