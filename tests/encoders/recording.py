"""What the record_*.py scripts here have in common. Like them, it runs on real TensorFlow 1.15."""

import functools
import io
import os
import random
import shutil
import types
import uuid
import zipfile

import h5py
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.control_flow_pb2 import CondContextDef, WhileContextDef

DATA = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data")
CONTEXTS = {"cond_context": CondContextDef, "while_context": WhileContextDef}


def fresh_folder(*parts):
    folder = os.path.join(*parts)
    shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(folder)
    return folder


def uniform(*shape):
    return np.random.RandomState(0).uniform(-1, 1, shape).astype(np.float32)


def scramble(session):
    """Values far from the initial ones, so that an unrestored variable shows."""
    session.run(tf.global_variables_initializer())
    rng = np.random.RandomState(1)
    for variable in tf.global_variables():
        if variable.dtype.base_dtype.is_floating:
            low = 0.5 if "variance" in variable.name else -0.5
            variable.load(rng.uniform(low, low + 1, variable.shape.as_list()), session)


def in_one_order(context):
    context.values_def.values.sort()
    for nested in context.nested_contexts:
        in_one_order(getattr(nested, nested.WhichOneof("ctxt")))
    return context


def write_proto(path, proto):
    # Control-flow contexts are stored as bytes, from sets and maps.
    for meta_graph in getattr(proto, "meta_graphs", [proto] if hasattr(proto, "collection_def") else []):
        for key in set(CONTEXTS) & set(meta_graph.collection_def):
            stored = meta_graph.collection_def[key].bytes_list.value
            stored[:] = [in_one_order(CONTEXTS[key].FromString(one)).SerializeToString(deterministic=True)
                         for one in stored]
    with open(path, "wb") as file:
        file.write(proto.SerializeToString(deterministic=True))


def save_checkpoint(session, prefix, saver=None):
    """As Saver.save, but with the same bytes each time."""
    saver = saver or tf.train.Saver()
    saver.save(session, prefix, write_state=False, write_meta_graph=False)
    write_proto(prefix + ".meta", saver.export_meta_graph())


def save_arrays(path, **arrays):
    """As np.savez, without the time of day."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in sorted(arrays.items()):
            content = io.BytesIO()
            np.save(content, array)
            archive.writestr(zipfile.ZipInfo(name + ".npy"), content.getvalue())


def repeatable():
    """Takes the time of day, random folder names and unseeded draws out of what is written."""
    h5py.Group.create_dataset = functools.partialmethod(h5py.Group.create_dataset, track_times=False)
    uuid.uuid4 = lambda: uuid.UUID(int=0)
    random.seed(0)
    np.random.seed(0)


def as_if_in(file, function):
    """Keras saves a Lambda's bytecode, with the path and the line that it came from."""
    code = function.__code__
    fields = "argcount kwonlyargcount nlocals stacksize flags code consts names varnames".split()
    moved = types.CodeType(*[getattr(code, "co_" + field) for field in fields], file, code.co_name, 1, code.co_lnotab)
    return types.FunctionType(moved, function.__globals__)
