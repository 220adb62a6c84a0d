"""Lookup tables whose vocabulary argument was called `mapping` in contrib."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import lookup_ops

from graphrt.legacy.contrib.tensors import Tensor


def index_table_from_tensor(mapping: Any, num_oov_buckets: int = 0, default_value: int = -1,
                            hasher_spec: Any = lookup_ops.FastHashSpec, dtype: Any = tf.string,
                            name: str | None = None) -> Any:
    return lookup_ops.index_table_from_tensor(mapping, num_oov_buckets, default_value, hasher_spec, dtype, name)


def index_to_string_table_from_tensor(mapping: Any, default_value: str = "UNK", name: str | None = None) -> Any:
    return lookup_ops.index_to_string_table_from_tensor(mapping, default_value, name)


def string_to_index(tensor: Tensor, mapping: Any, default_value: int = -1, name: str | None = None) -> Tensor:
    return index_table_from_tensor(mapping, default_value=default_value, name=name).lookup(tensor)


def index_to_string(tensor: Tensor, mapping: Any, default_value: str = "UNK", name: str | None = None) -> Tensor:
    return index_to_string_table_from_tensor(mapping, default_value, name).lookup(tensor)


def string_to_index_table_from_file(vocabulary_file: Any = None, num_oov_buckets: int = 0,
                                    vocab_size: int | None = None, default_value: int = -1,
                                    hasher_spec: Any = lookup_ops.FastHashSpec, name: str | None = None) -> Any:
    return lookup_ops.index_table_from_file(vocabulary_file, num_oov_buckets, vocab_size, default_value, hasher_spec,
                                            name=name)


class HashTable(lookup_ops.StaticHashTableV1):
    def __init__(self, initializer: Any, default_value: Any, shared_name: str | None = None,
                 name: str | None = None) -> None:
        self._given_shared_name = shared_name
        super().__init__(initializer, default_value, name)

    def _create_resource(self) -> Tensor:
        self._shared_name = self._given_shared_name
        return super()._create_resource()

    @property
    def init(self) -> Any:
        return self.initializer
