"""The embedding functions of tf.contrib.layers, which tf-slim left out."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
import tf_slim
from tf_slim.layers.sparse_ops import dense_to_sparse_tensor

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Tensor


def embedding_lookup_unique(params: Any, ids: Tensor, partition_strategy: str = "mod",
                            name: str | None = None) -> Tensor:
    """tf.nn.embedding_lookup that fetches each distinct id once."""
    with tf.name_scope(name, "EmbeddingLookupUnique"):
        ids = tf.convert_to_tensor(ids)
        distinct, places = tf.unique(tf.reshape(ids, [-1]))
        vectors = tf.nn.embedding_lookup(params, distinct, partition_strategy)
        return tf.gather(vectors, tf.reshape(places, tf.shape(ids)))


def _table(vocab_size: int | None, embed_dim: int | None, **options: Any) -> Any:
    shape = [vocab_size, embed_dim] if vocab_size and embed_dim else None
    if shape is None and not tf.get_variable_scope().reuse:
        raise InputError(f"New embeddings need vocab_size and embed_dim, but they are {vocab_size} and {embed_dim}.")
    return tf_slim.model_variable("embeddings", shape, **options)


def embed_sequence(ids: Tensor, vocab_size: int | None = None, embed_dim: int | None = None, unique: bool = False,
                   initializer: Any = None, regularizer: Any = None, trainable: bool = True, scope: Any = None,
                   reuse: Any = None) -> Tensor:
    with tf.variable_scope(scope, "EmbedSequence", reuse=reuse):
        table = _table(vocab_size, embed_dim, initializer=initializer, regularizer=regularizer, trainable=trainable)
        return (embedding_lookup_unique if unique else tf.nn.embedding_lookup)(table, ids)


def bow_encoder(ids: Any, vocab_size: int, embed_dim: int, sparse_lookup: bool = True, initializer: Any = None,
                regularizer: Any = None, trainable: bool = True, scope: Any = None, reuse: Any = None) -> Tensor:
    """The mean embedding of each document. With sparse_lookup, -1 is padding."""
    with tf.variable_scope(scope, "bow_encoder", reuse=reuse):
        table = _table(vocab_size, embed_dim, initializer=initializer, regularizer=regularizer, trainable=trainable)
        if not sparse_lookup:
            return tf.reduce_mean(tf.nn.embedding_lookup(table, ids), 1)
        if not isinstance(ids, tf.SparseTensor):
            ids = dense_to_sparse_tensor(ids)
        return tf.nn.safe_embedding_lookup_sparse([table], ids, combiner="mean", default_id=0)
