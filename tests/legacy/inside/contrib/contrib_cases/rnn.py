import tensorflow as tf
from tensorflow.contrib import cudnn_rnn, rnn
from tensorflow.contrib.rnn.python.ops import core_rnn_cell

from .probe import case, cases, given, numbers

LENGTHS = [3, 2]


@cases(
    layer_norm=lambda: rnn.LayerNormBasicLSTMCell(3, norm_gain=2.0, norm_shift=0.5),
    no_layer_norm=lambda: rnn.LayerNormBasicLSTMCell(3, 0.5, layer_norm=False, activation=tf.nn.softsign),
    layer_norm_dropout=lambda: rnn.LayerNormBasicLSTMCell(3, dropout_keep_prob=0.6, dropout_prob_seed=1),
    block=lambda: rnn.LSTMBlockCell(3),
    block_peephole=lambda: rnn.LSTMBlockCell(3, 0.3, cell_clip=0.2, use_peephole=True),
    gru_block=lambda: rnn.GRUBlockCell(3),
    gru_block_v2=lambda: rnn.GRUBlockCellV2(cell_size=3),
    cudnn_lstm=lambda: cudnn_rnn.CudnnCompatibleLSTMCell(3),
    cudnn_gru=lambda: cudnn_rnn.CudnnCompatibleGRUCell(3),
    coupled=lambda: rnn.CoupledInputForgetGateLSTMCell(3, True, num_proj=2, proj_clip=0.3, num_unit_shards=4),
    coupled_norm=lambda: rnn.CoupledInputForgetGateLSTMCell(3, layer_norm=True, state_is_tuple=False),
    nas=lambda: rnn.NASCell(3, 2, use_bias=True),
    ugrnn=lambda: rnn.UGRNNCell(3, tf.constant_initializer(0.3)),
    intersection=lambda: rnn.IntersectionRNNCell(3, num_in_proj=3),
    sru=lambda: rnn.SRUCell(3),
    ind=lambda: rnn.IndRNNCell(3),
    indy_gru=lambda: rnn.IndyGRUCell(3),
    indy_lstm=lambda: rnn.IndyLSTMCell(3),
    attention=lambda: rnn.AttentionCellWrapper(rnn.BasicLSTMCell(3), 2, attn_vec_size=5),
    attention_flat=lambda: rnn.AttentionCellWrapper(rnn.GRUCell(3), 2, 2, state_is_tuple=False),
    projections=lambda: rnn.OutputProjectionWrapper(rnn.InputProjectionWrapper(rnn.GRUCell(3), 2, tf.tanh), 5),
)
def unrolled(make_cell):
    return tf.nn.static_rnn(make_cell(), tf.unstack(given("x", 2, 2, 4), axis=1), dtype=tf.float32)


@case
def in_a_loop():
    cell = rnn.MultiRNNCell([
        rnn.DropoutWrapper(rnn.LayerNormBasicLSTMCell(4)), rnn.HighwayWrapper(rnn.LSTMBlockCell(4), False),
        rnn.HighwayWrapper(rnn.GRUBlockCell(4)), rnn.AttentionCellWrapper(rnn.LSTMCell(3), 2)])
    return tf.nn.dynamic_rnn(cell, given("x", 2, 3, 4), LENGTHS, dtype=tf.float32)


@case
def second_cell_on_the_same_variables():
    inputs = [given("x", 2, 4)]
    return [tf.nn.static_rnn(rnn.LayerNormBasicLSTMCell(3, reuse=reuse), inputs, dtype=tf.float32)
            for reuse in (None, True)]


@case
def embedding():
    cell = rnn.EmbeddingWrapper(rnn.LSTMCell(3), 5, 2)
    return tf.nn.static_rnn(cell, [tf.constant([1, 4]), tf.constant([0, 2])], dtype=tf.float32)


@case
def phased():
    cell = rnn.PhasedLSTMCell(4, use_peepholes=True, ratio_on=0.9)
    times = tf.constant(numbers("times", 2, 3, 1).astype("float64") * 9)
    return tf.nn.dynamic_rnn(cell, (times, tf.reshape(given("x", 2, 3, 2), [2, 3, 2])), dtype=tf.float32)


@cases(one=(rnn.Conv1DLSTMCell, 1), two=(rnn.Conv2DLSTMCell, 2), three=(rnn.Conv3DLSTMCell, 3))
def convolutional(variant):
    kind, axes = variant
    cell = kind(input_shape=[3] * axes + [2], output_channels=2, kernel_shape=[2] * axes)
    return tf.nn.static_rnn(cell, [given("x", 2, *[3] * axes, 2)] * 2, dtype=tf.float32)


@case
def fused():
    steps = tf.transpose(given("x", 2, 3, 4), [1, 0, 2])
    state = given("c", 2, 3), given("h", 2, 3)
    backwards = rnn.TimeReversedFusedRNN(rnn.LSTMBlockFusedCell(3, name="backwards"))
    return [rnn.LSTMBlockFusedCell(3, use_peephole=True)(steps, initial_state=state, sequence_length=[2, 0]),
            rnn.LSTMBlockFusedCell(3)(steps, dtype=tf.float32),
            backwards(steps, dtype=tf.float32, sequence_length=LENGTHS),
            rnn.FusedRNNCellAdaptor(rnn.BasicRNNCell(2))(tf.unstack(steps), dtype=tf.float32)]


@case
def bidirectional_stacks():
    inputs = given("x", 2, 3, 4)

    def cells():
        return [rnn.BasicRNNCell(2), rnn.BasicRNNCell(3)]

    return [
        rnn.stack_bidirectional_dynamic_rnn(cells(), cells(), inputs, dtype=tf.float32, sequence_length=LENGTHS),
        rnn.stack_bidirectional_rnn(
            cells(),
            cells(),
            tf.unstack(inputs, axis=1),
            [given("a", 2, 2), given("b", 2, 3)],
            dtype=tf.float32,
            scope="static",
        ),
    ]


@case
def private_linear():
    return core_rnn_cell._linear([given("a", 2, 3), given("b", 2, 1)], 5, True, tf.ones_initializer())
