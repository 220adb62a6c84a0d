"""Batches of similar examples, for input pipelines built on queue runners."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from graphrt.errors import InputError
from graphrt.legacy.contrib.tensors import Nest, Tensor


def _per_bucket(name: str, value: Any, count: int) -> list[Any]:
    values = list(value) if isinstance(value, list | tuple) else [value] * count
    if len(values) != count:
        raise InputError(f"{name} has {len(values)} entries for {count} buckets.")
    return values


def _run_until_closed(enqueues: list[Any], queues: list[Any]) -> None:
    """A thread for each op. The queues that they fill are closed when all have run out of input."""
    tf.train.add_queue_runner(tf.train.QueueRunner(
        queues[0], enqueues, close_op=tf.group([queue.close() for queue in queues]),
        cancel_op=tf.group([queue.close(cancel_pending_enqueues=True) for queue in queues]),
        queue_closed_exception_types=(tf.errors.OutOfRangeError, tf.errors.CancelledError)))


def bucket(tensors: Nest, which_bucket: Tensor, batch_size: Any, num_buckets: int, num_threads: int = 1,
           capacity: int = 32, bucket_capacities: Any = None, shapes: Any = None, dynamic_pad: bool = False,
           allow_smaller_final_batch: bool = False, keep_input: Any = True, shared_name: str | None = None,
           name: str | None = None) -> tuple[Tensor, Nest]:
    """(a bucket's number, a batch from it). `tensors` is one example, as a list or a dict of dense tensors."""
    sizes = _per_bucket("batch_size", batch_size, num_buckets)
    capacities = _per_bucket("bucket_capacities", bucket_capacities or capacity, num_buckets)
    if any(isinstance(part, tf.SparseTensor) for part in tf.nest.flatten(tensors)):
        raise InputError("graphrt's bucket() takes dense tensors only. Use tf.sparse.to_dense with dynamic_pad=True.")
    with tf.name_scope(name, "bucket"):
        given = [tensors[key] for key in sorted(tensors, key=str)] if isinstance(tensors, dict) else tensors
        example = [tf.convert_to_tensor(part) for part in given]
        dtypes = [part.dtype.base_dtype for part in example]
        shapes = [tf.TensorShape(shape) for shape in shapes or [part.shape for part in example]]
        kind = tf.PaddingFIFOQueue if dynamic_pad else tf.FIFOQueue
        waiting = [kind(room, dtypes, shapes, shared_name=shared_name and f"{shared_name}_{number}")
                   for number, room in enumerate(capacities)]
        fixed = isinstance(batch_size, int) and not allow_smaller_final_batch
        rows = tf.TensorShape([batch_size if fixed else None])
        ready = tf.PaddingFIFOQueue(capacity, [tf.int32, *dtypes], [(), *map(rows.concatenate, shapes)],
                                    shared_name=shared_name)

        chosen = tf.where_v2(keep_input, tf.cast(which_bucket, tf.int32), -1)
        sort = tf.group([tf.cond(tf.equal(chosen, number), lambda queue=queue: queue.enqueue(example), tf.no_op)
                         for number, queue in enumerate(waiting)])
        _run_until_closed([sort] * num_threads, waiting)
        take = kind.dequeue_up_to if allow_smaller_final_batch else kind.dequeue_many
        _run_until_closed([ready.enqueue([number, *tf.nest.flatten(take(queue, sizes[number]))])
                           for number, queue in enumerate(waiting)], [ready])
        number, *batch = ready.dequeue()
    if isinstance(tensors, dict):
        return number, dict(zip(sorted(tensors, key=str), batch, strict=True))
    return number, batch[0] if len(batch) == 1 else batch


def bucket_by_sequence_length(input_length: Tensor, tensors: Nest, batch_size: Any, bucket_boundaries: list[int],
                              num_threads: int = 1, capacity: int = 32, bucket_capacities: Any = None,
                              shapes: Any = None, dynamic_pad: bool = False, allow_smaller_final_batch: bool = False,
                              keep_input: Any = True, shared_name: str | None = None,
                              name: str | None = None) -> tuple[Tensor, Nest]:
    """(the lengths, a batch). Each boundary is the first length of a further bucket."""
    if not bucket_boundaries or list(bucket_boundaries) != sorted(set(bucket_boundaries)):
        raise InputError(f"bucket_boundaries must be increasing integers, but is {bucket_boundaries}.")
    keys = sorted(tensors, key=str) if isinstance(tensors, dict) else None
    length = tf.cast(input_length, tf.int32)
    _, (lengths, *batch) = bucket(
        [length, *(tensors if keys is None else map(tensors.get, keys))],
        tf.reduce_sum(tf.cast(length >= list(bucket_boundaries), tf.int32)), batch_size, len(bucket_boundaries) + 1,
        num_threads, capacity, bucket_capacities, shapes and [(), *shapes], dynamic_pad, allow_smaller_final_batch,
        keep_input, shared_name, name or "bucket_by_sequence_length")
    return lengths, batch if keys is None else dict(zip(keys, batch, strict=True))
