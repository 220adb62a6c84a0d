"""Uses of the classes that stay today's, which whole_api.py cannot find by trial. `x` is [batch, 6]."""
# ruff: noqa: E501

from .pieces import lines

_ARRAY = "tf.TensorArray(x.dtype, 3)"
_DATA = "tf.data.Dataset.range(9)"
_NEXT = "make_one_shot_iterator().get_next()"
_COLUMN = "tf.feature_column"

LINES = lines(f"""
    {_ARRAY}.unstack(x).read(0)
    {_ARRAY}.write(0, x).stack()
    {_ARRAY}.write(0, x).stack() * tf.ones([3, 4, n])
    {_ARRAY}.write(0, x).concat()
    {_ARRAY}.write(0, x).gather([0])
    {_ARRAY}.scatter(labels, x).stack()
    {_ARRAY}.split(x, [1, 1, 2]).read(0)
    {_ARRAY}.write(0, x).identity().size()
    tf.TensorArray(x.dtype, 0, dynamic_size=True).write(0, x).stack()
    tf.TensorArray(x.dtype, tf.shape(x)[0], infer_shape=False).unstack(x).stack()
    tf.while_loop(lambda i, a: i < 3, lambda i, a: (i + 1, a.write(i, tf.tanh(x))), (0, {_ARRAY}))[1].stack()
    tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y @ tf.gather(tf.eye(n), tf.multinomial(y[:1], n)[0])), (0, x))[1]
    tf.while_loop(lambda y: True, lambda y: tf.cond(training, lambda: y * 2, lambda: y), [x], maximum_iterations=3)
    (lambda w: tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y + tf.nn.embedding_lookup(w, labels)), (0, x))[1])(weight([5, n]))
    tf.scan(lambda a, b: a * b, x)
    tf.foldl(lambda a, b: a + b, x)
    tf.map_fn(lambda row: row + tf.random_normal([]), x)
    tf.case([(training, lambda: x), (keep > .9, lambda: -x)], lambda: x * 2)
    tf.case([(training, lambda: x), (keep > .9, lambda: -x)], exclusive=True)
    tf.switch_case(labels[0], [lambda: x, lambda: -x])
    tf.tuple([x, x * 2], control_inputs=[tf.Assert(training, [x])])
    tf.Print(x, [x])
    tf.hessians(tf.reduce_sum(tf.tanh(x)), x)
    tf.gradients(tf.nn.relu(x) * tf.nn.elu(x) * tf.nn.softplus(x), x)
    tf.gradients(x * 2, [x, weight([n])], x, unconnected_gradients="zero")
    tf.custom_gradient(lambda y: (y * 2, lambda g: g))(x)
    (lambda tape: (tape.__enter__().watch(x), x * x, tape.__exit__(None, None, None), tape))(tf.GradientTape())[1]
    x + weight([n]).initialized_value() + weight([n]).read_value()
    x + weight([n], use_resource=True).initialized_value()
    x + weight([n])[1:2] + weight([n], use_resource=True)[0]
    x + weight([n]).assign(x[0]) + weight([n]).assign_add(x[0])
    x + weight([n], use_resource=True).assign(x[0]) + weight([n], use_resource=True).assign_sub(x[0])
    tf.group(tf.scatter_update(weight([5, n]), labels, x), tf.scatter_add(weight([5, n], use_resource=True), labels, x))
    tf.Variable(weight([n]) * 2) + tf.Variable(lambda: tf.ones([n]), use_resource=True)
    tf.nn.embedding_lookup(weight([9, n], partitioner=tf.fixed_size_partitioner(2)), labels)
    tf.nn.embedding_lookup(weight([9, n], use_resource=True), labels, max_norm=1.)
    tf.make_template("shared", lambda y: y * tf.get_variable("w", [n]))(x)
    tf.sparse_tensor_dense_matmul(tf.sparse_placeholder(x.dtype) * 2, x)
    tf.report_uninitialized_variables([weight([n]), weight([n], use_resource=True)])
    tf.train.Saver([weight([n]), weight([n], use_resource=True)], sharded=True) and x
    tf.train.ExponentialMovingAverage(.9, labels[0], zero_debias=True).apply([weight([n]), x[0]])
    tf.train.polynomial_decay(.1, labels[0], 9) + tf.train.piecewise_constant(labels[0], [3], [.1, .2])
    tf.train.cosine_decay(.1, labels[0], 9) + tf.train.inverse_time_decay(.1, labels[0], 9, .5) + tf.train.natural_exp_decay(.1, labels[0], 9, .5)
    tf.train.batch([tf.train.slice_input_producer([tf.eye(3)], 2)[0]], 2, 2)
    tf.TFRecordReader().read(tf.train.string_input_producer(["file"]))
    tf.FIFOQueue(3, x.dtype).enqueue(x)
    tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [2]), 0).lookup(labels)
    tf.distributions.kl_divergence(tf.distributions.Normal(x, x), tf.distributions.Normal(0., 1.))
    tf.distributions.Categorical(x).log_prob(labels) + tf.distributions.Categorical(probs=x).prob(labels)
    tf.linalg.LinearOperatorDiag(x[0]).matmul(x, adjoint_arg=True)
    {_COLUMN}.input_layer({{"x": x}}, [{_COLUMN}.numeric_column("x", [n])])
    {_COLUMN}.input_layer({{"i": labels}}, [{_COLUMN}.embedding_column({_COLUMN}.categorical_column_with_identity("i", 3), 2)])
    {_COLUMN}.input_layer({{"i": labels}}, [{_COLUMN}.indicator_column({_COLUMN}.categorical_column_with_vocabulary_list("i", [1, 2]))])
    {_COLUMN}.linear_model({{"x": x}}, [{_COLUMN}.bucketized_column({_COLUMN}.numeric_column("x", [n]), [0.])])
    {_DATA}.filter(lambda i: i > 1).skip(1).take(5).cache().{_NEXT}
    {_DATA}.enumerate().shard(2, 0).{_NEXT}
    {_DATA}.flat_map(tf.data.Dataset.range).batch(2, True).apply(tf.data.experimental.unbatch()).{_NEXT}
    {_DATA}.interleave(tf.data.Dataset.range, 2, num_parallel_calls=2).{_NEXT}
    {_DATA}.map(tf.range, 2).padded_batch(2, [None]).{_NEXT}
    {_DATA}.map(lambda i: tf.random_uniform([], seed=tf.get_seed(None)[1])).{_NEXT}
    {_DATA}.apply(tf.data.experimental.shuffle_and_repeat(3)).apply(tf.data.experimental.map_and_batch(tf.negative, 2)).{_NEXT}
    {_DATA}.shuffle(3).repeat(2).concatenate({_DATA}).{_NEXT}
    tf.data.Dataset.zip(({_DATA}, tf.data.Dataset.from_tensors(1))).{_NEXT}
    tf.data.Dataset.from_generator(lambda: [1], tf.int32).{_NEXT}
    tf.data.Dataset.list_files("none*").make_initializable_iterator().get_next()
    tf.data.TFRecordDataset(["file"]).{_NEXT}
    tf.data.TextLineDataset("file").{_NEXT}
    tf.data.Iterator.from_structure(tf.int64).make_initializer({_DATA})
    tf.data.Iterator.from_string_handle({_DATA}.make_one_shot_iterator().string_handle(), tf.int64).get_next()
""")
