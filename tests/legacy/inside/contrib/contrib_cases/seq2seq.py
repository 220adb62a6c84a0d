import tensorflow as tf
from tensorflow.contrib import crf, legacy_seq2seq, rnn, seq2seq

from .probe import case, cases, given, no_gradient, numbers

LENGTHS = [3, 2]
TARGETS = [[1, 4, 0], [2, 3, 3]]
WEIGHTS = [[1.0, 0.5, 2.0], [1.0, 3.0, 0.0]]


@case
def losses():
    logits, found = given("logits", 2, 3, 5), []
    for over_time in ("", "average", "sum"):
        for over_batch in ("", "average", "sum"):
            found.append(seq2seq.sequence_loss(
                logits, tf.constant(TARGETS), tf.constant(WEIGHTS), over_time == "average", over_batch == "average",
                over_time == "sum", over_batch == "sum"))
    lists = [tf.unstack(part, axis=1) for part in (logits, TARGETS, WEIGHTS)]
    return (found, legacy_seq2seq.sequence_loss(*lists), legacy_seq2seq.sequence_loss(*lists, False, False),
            legacy_seq2seq.sequence_loss_by_example(*lists))


def _table():
    return tf.get_variable("table", [6, 4])


@cases(
    training=lambda x: seq2seq.TrainingHelper(x, LENGTHS),
    scheduled_embedding=lambda x: seq2seq.ScheduledEmbeddingTrainingHelper(x, LENGTHS, _table(), 0.6, False, 1, 2),
    scheduled_output=lambda x: seq2seq.ScheduledOutputTrainingHelper(
        x[..., :3], LENGTHS, 0.6, seed=3, next_inputs_fn=lambda out: out[:, :3] * 2, auxiliary_inputs=x[..., 3:]
    ),
    greedy=lambda x: seq2seq.GreedyEmbeddingHelper(_table(), [0, 1], 2),
    sample=lambda x: seq2seq.SampleEmbeddingHelper(_table(), [0, 1], 2, 2.0, seed=4),
    inference=lambda x: seq2seq.InferenceHelper(
        lambda out: out[:, :4], [4], tf.float32, x[:, 0], lambda s: s[:, 0] > 0.4
    ),
    custom=lambda x: seq2seq.CustomHelper(
        lambda: (tf.constant([False, False]), x[:, 0]),
        lambda time, outputs, state: tf.fill([2], time),
        lambda time, outputs, state, sample_ids: (sample_ids >= [1, 2], x[:, 1] + outputs[:, :4], state),
    ),
)
def helper(make_helper):
    decoder = seq2seq.BasicDecoder(rnn.BasicRNNCell(3), make_helper(given("x", 2, 3, 4)), given("state", 2, 3),
                                   tf.layers.Dense(6))
    return seq2seq.dynamic_decode(decoder, impute_finished=True, maximum_iterations=5, parallel_iterations=1)


@cases(
    luong=lambda memory: seq2seq.LuongAttention(3, memory, LENGTHS, scale=True),
    bahdanau=lambda memory: seq2seq.BahdanauAttention(5, memory, LENGTHS, normalize=True),
    monotonic=lambda memory: [
        seq2seq.LuongMonotonicAttention(3, memory, LENGTHS, score_bias_init=-1.0),
        seq2seq.BahdanauMonotonicAttention(2, memory, sigmoid_noise=0.5, sigmoid_noise_seed=1)],
)
def attention(make_mechanism):
    mechanism = make_mechanism(given("memory", 2, 3, 2))
    several = isinstance(mechanism, list)
    cell = seq2seq.AttentionWrapper(rnn.BasicRNNCell(3), mechanism, [2, 3] if several else None, alignment_history=True)
    start = cell.zero_state(2, tf.float32).clone(cell_state=given("state", 2, 3))
    decoder = seq2seq.BasicDecoder(cell, seq2seq.TrainingHelper(given("x", 2, 3, 4), LENGTHS), start)
    outputs, state, lengths = seq2seq.dynamic_decode(decoder, output_time_major=True, parallel_iterations=1)
    history = [array.stack() for array in tf.nest.flatten(state.alignment_history)]
    return outputs, state._replace(alignment_history=history), lengths


@case
def attention_functions():
    stop, start = tf.sigmoid(given("stop", 2, 4)), tf.nn.softmax(given("start", 2, 4))
    return ([seq2seq.monotonic_attention(stop, start, mode) for mode in ("recursive", "parallel")],
            seq2seq.monotonic_attention(tf.round(stop), seq2seq.hardmax(start), "hard"), seq2seq.safe_cumprod(stop, 1))


@cases(plain=(0.0, 0.0, 2), length=(0.9, 0.0, 1), coverage=(0.6, 0.4, 4))
def beam_search(variant):
    length_weight, coverage_weight, end_token = variant
    memory, lengths, state = seq2seq.tile_batch([given("memory", 2, 3, 2), tf.constant(LENGTHS), given("h", 2, 3)], 3)
    cell = seq2seq.AttentionWrapper(rnn.LSTMCell(3), seq2seq.LuongAttention(3, memory, lengths), 4, True,
                                    initial_cell_state=rnn.LSTMStateTuple(state, state))
    batch = tf.shape(given("h", 2, 3))[0] if length_weight else 2
    decoder = seq2seq.BeamSearchDecoder(
        cell,
        _table(),
        tf.range(batch),
        end_token,
        cell.zero_state(batch * 3, tf.float32),
        3,
        tf.layers.Dense(6, lambda logits: 4 * logits),
        length_weight,
        coverage_weight,
        not length_weight or coverage_weight,
    )
    outputs, final, lengths = seq2seq.dynamic_decode(decoder, maximum_iterations=7)
    history = final.cell_state.alignment_history
    history = history.stack() if isinstance(history, tf.TensorArray) else history
    return no_gradient(
        [outputs, final._replace(cell_state=final.cell_state._replace(alignment_history=history)), lengths]
    )


@case
def gather_tree():
    tokens, parents = (abs(numbers(name, 5, 3, 4) * top).astype("int32") for name, top in (("ids", 9), ("parents", 4)))
    return seq2seq.gather_tree(tokens, parents, [5, 3, 0], 7)


def _ids(steps=2):
    return tf.unstack(TARGETS, axis=1)[:steps]


def _vectors(name):
    return tf.unstack(given(name, 2, 2, 3), axis=1)


def _projection():
    return tf.get_variable("w", [3, 6]), tf.get_variable("b", [6])


@cases(
    basic=lambda cell: legacy_seq2seq.basic_rnn_seq2seq(_vectors("a"), _vectors("b"), cell),
    tied=lambda cell: legacy_seq2seq.tied_rnn_seq2seq(_vectors("a"), _vectors("b"), cell, lambda last, i: last * i),
    embedding=lambda cell: legacy_seq2seq.embedding_rnn_seq2seq(_ids(), _ids(), cell, 5, 6, 2, _projection(), True),
    switched=lambda cell: legacy_seq2seq.embedding_rnn_seq2seq(_ids(), _ids(), cell, 5, 6, 2, None, tf.constant(True)),
    embedding_tied=lambda cell: legacy_seq2seq.embedding_tied_rnn_seq2seq(_ids(), _ids(), cell, 6, 2, 4, None, True),
    attention=lambda cell: legacy_seq2seq.embedding_attention_seq2seq(
        _ids(), _ids(), cell, 5, 6, 2, num_heads=2, initial_state_attention=True),
    one_to_many=lambda cell: legacy_seq2seq.one2many_rnn_seq2seq(
        _ids(), {"a": _ids()}, cell, {"a": rnn.BasicLSTMCell(3)}, 5, {"a": 6}, 2, tf.constant(False)),
)
def unrolled(model):
    return model(rnn.BasicLSTMCell(3))


@case
def buckets():
    projection = _projection()

    def model(reads, writes):
        cell = rnn.MultiRNNCell([rnn.BasicRNNCell(3)])
        outputs, state = legacy_seq2seq.embedding_attention_seq2seq(reads, writes, cell, 5, 6, 2, 1, projection, True)
        return [tf.nn.xw_plus_b(output, *projection) for output in outputs], state

    return legacy_seq2seq.model_with_buckets(
        _ids(), _ids(), _ids(), tf.unstack(WEIGHTS, axis=1), [(1, 1), (2, 2)], model
    )


@cases(several_steps=[4, 2, 1, 0], one_step=[1, 1, 1, 0])
def conditional_random_field(lengths):
    steps, lengths = max(lengths), tf.constant(lengths)
    scores, tags = given("scores", 4, steps, 3), tf.constant(abs(numbers("tags", 4, steps) * 3).astype("int32"))
    likelihood, transitions = crf.crf_log_likelihood(scores, tags, lengths)
    allowed = tf.cast(tf.one_hot(tags, 3) + tf.one_hot(tags * 0, 3), tf.bool)
    return (likelihood, crf.crf_decode(scores[:3], transitions, lengths[:3]),
            no_gradient(crf.crf_multitag_sequence_score(scores, allowed, lengths, transitions)[:3]))


@case
def viterbi():
    tags, score = crf.viterbi_decode(numbers("scores", 9, 4), numbers("transitions", 4, 4))
    return lambda _: (list(map(int, tags)), score)
