"""Gives a seeded `shuffle().repeat()` the order that it had on TensorFlow 1.15.

1.15 fused the two into a kernel that drew from one random stream for all epochs. Today's starts a new stream in each,
so the order is worked out here, for many elements at a time, from ops that 1.15 has too.

That kernel was a Fisher-Yates shuffle with a window: step t swaps element t with one of the next `buffer_size`
elements of the same epoch, chosen by the t-th random number, and gives it out.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.data.ops import dataset_ops
from tensorflow.python.data.util import structure
from tensorflow.python.framework import ops
from tensorflow.python.ops import gen_experimental_dataset_ops, gen_optional_ops

from graphrt.legacy.tf1.builders import ledger
from graphrt.legacy.tf1.builders.ledger import Function

_MOST_BYTES_COPIED = 32 << 20  # Elements that would fill a larger buffer are moved by reference.
_DOUBLINGS = 8  # Follows an element through 256 swaps; a longer chain has a chance of 2 ** -256 at most.

Dataset: TypeAlias = dataset_ops.DatasetV2
Block = tuple[tf.Tensor, tf.Tensor, tuple[tf.Tensor, ...]]  # Places in the epoch, random numbers and elements.


def apply() -> None:
    ledger.wrap_attribute(Dataset, "repeat", ledger.in_old_graphs(_repeat))
    ledger.wrap_attribute(Dataset, "apply", ledger.in_old_graphs(_apply))


def _repeat(today: Function, dataset: Dataset, count: object = None, name: str | None = None) -> Dataset:
    shuffled = dataset
    while isinstance(shuffled, dataset_ops.DatasetV1Adapter):
        shuffled = shuffled._dataset
    plain = today(dataset, count, name)
    is_fused = type(shuffled).__name__ == "_ShuffleDataset" and shuffled._reshuffle_each_iteration is not False
    # A single repeat was removed before the two could be fused.
    return _in_old_order(shuffled, plain) if is_fused and tf.get_static_value(plain._count) != 1 else plain


def _apply(today: Function, *args: object, **kwargs: object) -> Dataset:
    plain = today(*args, **kwargs)
    return _in_old_order(plain, plain) if type(plain).__name__ == "_ShuffleAndRepeatDataset" else plain


def _in_old_order(shuffled: Dataset, repeated: Dataset) -> Dataset:
    if all(tf.get_static_value(seed) == 0 for seed in (shuffled._seed, shuffled._seed2)):
        return repeated
    source, size = shuffled._input_dataset, shuffled._buffer_size
    if (known := tf.get_static_value(size)) is not None and known <= 0:
        return repeated  # For TensorFlow to refuse.
    specs = structure.get_flat_tensor_specs(source.element_spec)
    is_small = known is not None and all(
        spec.shape.is_fully_defined() and spec.dtype not in (tf.string, tf.variant, tf.resource) for spec in specs
    ) and known * sum(spec.shape.num_elements() * spec.dtype.size for spec in specs) <= _MOST_BYTES_COPIED

    def pack(*element: object) -> tuple[tf.Tensor, ...]:
        whole = element if type(source.element_spec) is tuple else element[0]
        parts = structure.to_tensor_list(source.element_spec, whole)
        return tuple(parts) if is_small else (gen_optional_ops.optional_from_value(parts),)

    def unpack(*parts: tf.Tensor) -> object:
        if not is_small:
            parts = gen_optional_ops.optional_get_value(parts[0], **source._flat_structure)
        return structure.from_compatible_tensor_list(source.element_spec, list(parts))

    # A scope of its own leaves the names of the program's ops as they were.
    with ledger.counted_as(0), ops.name_scope("shuffle_as_tf115"):
        number = tf.TensorSpec([], tf.int64)
        draws = dataset_ops._VariantDataset(gen_experimental_dataset_ops.random_dataset(
            shuffled._seed, shuffled._seed2, output_types=[tf.int64], output_shapes=[[]]), number)
        is_flat = is_small and type(source.element_spec) is tuple and list(source.element_spec) == specs
        packed = source if is_flat else Dataset.map(source, _as_is(pack))
        stream = Dataset.zip((Dataset.enumerate(packed).repeat(repeated._count), draws))
        blocks = stream.batch(tf.clip_by_value(size // 2, 64, 4096))
        nothing = tf.zeros([0], tf.int64)
        no_parts = tuple(
            tf.zeros([0, *spec.shape], spec.dtype) if is_small
            else tf.gather([gen_optional_ops.optional_none()] * 2, nothing)  # A stack of one has no kernel.
            for spec in packed.element_spec
        )
        # An empty block tells the end.
        blocks = blocks.concatenate(Dataset.from_tensors(((nothing, no_parts), nothing)))
        advance = _as_is(lambda held, block: _advance(held, (block[0][0], block[1], block[0][1]), size))
        result = blocks.scan((nothing, nothing, no_parts), advance).unbatch()
        return result if is_flat else result.map(_as_is(unpack))


def _as_is(function: Function) -> Function:
    return tf.autograph.experimental.do_not_convert(function)


def _joined(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    if first.dtype != tf.variant:  # For which concat has no kernel.
        return tf.concat([first, second], 0)
    middle = tf.size(first)
    return tf.dynamic_stitch([tf.range(middle), middle + tf.range(tf.size(second))], [first, second])


def _advance(held: Block, block: Block, size: tf.Tensor) -> tuple[Block, tuple[tf.Tensor, ...]]:
    """Takes as many steps as the elements in hand allow. Returns those that are left, and those given out."""
    places, draws, parts = tf.nest.map_structure(_joined, held, block)
    total = tf.size(places, out_type=tf.int64)
    everything = tf.range(total)
    ends = tf.concat([tf.where(tf.equal(places[1:], 0))[:, 0] + 1, [total]], 0)
    last_epoch = tf.concat([np.array([0], np.int64), ends], 0)[-2]
    steps = tf.where(tf.size(block[0]) > 0, tf.maximum(total - size, last_epoch), total)

    step = tf.range(steps)
    room = tf.gather(ends, tf.searchsorted(ends, step, side="right")) - step
    chosen = step + draws[:steps] % tf.minimum(room, size)

    # Which element lies at a place when its own step comes: the one that the last swap with that place put there.
    last_swap = tf.unsorted_segment_max(tf.where(chosen > step, step, -tf.ones_like(step)), chosen, total)
    origin = tf.where(last_swap >= 0, last_swap, everything)
    for _ in range(_DOUBLINGS):
        origin = tf.gather(origin, origin)

    # A step gives out what the previous step that chose the same place left there.
    order = tf.cast(tf.nn.top_k(-(chosen * total + step), tf.cast(steps, tf.int32)).indices, tf.int64)
    by_place = tf.gather(chosen, order)
    is_again = tf.equal(by_place, tf.concat([np.array([-1], np.int64), by_place], 0)[:-1])
    previous = tf.concat([np.array([0], np.int64), order], 0)[:-1]
    given = tf.gather(tf.where(is_again, tf.gather(origin, previous), by_place), tf.invert_permutation(order))

    left = tuple(tf.gather(part, origin[steps:]) for part in parts)
    return (places[steps:], draws[steps:], left), tuple(tf.gather(part, given) for part in parts)
