import pickle
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.contrib import opt, training

from .probe import case, cases, numbers, outcome


def _problem(linear=False):
    """Dense and sparse gradients, for both kinds of variable. Linear ones can't race with a decay of the weights."""
    variables = [tf.get_variable(f"v{n}", [4, 2], use_resource=n > 1) for n in range(4)]
    rows = tf.placeholder(tf.int32, [None])
    parts = [tf.gather(var, rows) if n % 2 else var for n, var in enumerate(variables)]
    terms = [part * [0.7, -1.3] if linear else tf.sin(3 * part) for part in parts]
    return tf.add_n([tf.reduce_sum(term) for term in terms]), variables, rows


def _train(step, rows):
    def run(session):
        for chosen in ([0, 1, 1], [1, 2], [0]):
            session.run(step, {rows: chosen})
        return session.run(tf.global_variables())

    return run


@cases(
    adam_w=lambda _: opt.AdamWOptimizer(0.1, 0.2),
    momentum_w=lambda _: opt.MomentumWOptimizer(0.1, 0.2, 0.5, use_nesterov=True),
    extended=lambda _: opt.extend_with_decoupled_weight_decay(tf.train.RMSPropOptimizer)(0.1, learning_rate=0.2),
)
def decaying_optimizer(make):
    loss, variables, rows = _problem(linear=True)
    return _train(make(variables).minimize(loss, tf.train.get_or_create_global_step()), rows)


@cases(
    nadam=lambda _: opt.NadamOptimizer(0.2),
    lazy_adam=lambda _: opt.LazyAdamOptimizer(0.2),
    adamax=lambda _: opt.AdaMaxOptimizer(0.2),
    lars=lambda _: opt.LARSOptimizer(0.2, weight_decay=0.1, eeta=0.5, skip_list=["v2"]),
    by_norm=lambda _: tf.contrib.estimator.clip_gradients_by_norm(tf.train.MomentumOptimizer(0.2, 0.5), 0.4),
    clipping=lambda variables: opt.VariableClippingOptimizer(
        tf.train.AdagradOptimizer(0.2), dict.fromkeys(variables, [1]), 0.4),
)
def optimizer(make):
    loss, variables, rows = _problem()
    return _train(make(variables).minimize(loss, tf.train.get_or_create_global_step()), rows)


@cases(add=opt.AddSignOptimizer, power=opt.PowerSignOptimizer)
def sign_optimizer(kind):
    loss, variables, rows = _problem()
    return _train(kind(0.2, 1.5, sign_decay_fn=lambda _: 0.7).minimize(loss, var_list=variables[:3]), rows)


@cases(minimize=True, apply_gradients=False)
def decay_of_some_variables(at_once):
    loss, variables, rows = _problem(linear=True)
    adam, some = opt.AdamWOptimizer(0.1), {"decay_var_list": variables[1:3]}
    return _train(
        adam.minimize(loss, **some) if at_once else adam.apply_gradients(adam.compute_gradients(loss), **some), rows
    )


@case
def moving_average():
    loss, _, rows = _problem()
    averaging = opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(0.2), 0.5)
    train, saver = _train(averaging.minimize(loss), rows), averaging.swapping_saver()

    def run(session):
        train(session)
        with tempfile.TemporaryDirectory() as folder:
            saved = tf.train.load_checkpoint(saver.save(session, f"{folder}/model", write_meta_graph=False))
            return {name: saved.get_tensor(name) for name in saved.get_variable_to_shape_map()}

    return run


@cases(bounded=False, constrained=True)
def scipy_interface(constrained):
    point, scale = tf.get_variable("point", [2, 2], tf.float64), tf.get_variable("scale", [], tf.float64)
    target = tf.placeholder(tf.float64)
    loss = tf.reduce_sum((point - target) ** 2) + (scale - 2) ** 2
    limits = ({"equalities": [scale - point[0, 0]], "inequalities": [point[1, 1] - 1], "method": "SLSQP"}
              if constrained else {"var_to_bounds": {point: (0, [0.1, 9])}})
    interface = opt.ScipyOptimizerInterface(loss, **limits)

    def run(session):
        seen = []
        interface.minimize(session, {target: numbers("target", 2, 2)}, [loss], loss_callback=seen.append)
        return seen[0], [np.round(value, 3) for value in session.run([point, scale])]

    return run


@case
def hyperparameters():
    def fresh():
        return training.HParams(rate=0.1, steps=3, name="a", on=False, sizes=[1, 2], pair=(0.5, 1.0), nothing=None)

    texts = [
        "",
        "rate=1,steps=-4, name=b c,on=true",
        "on=0,sizes=[3, 4 5],pair=[]",
        "name=,steps=2,",
        "steps=1.5",
        "sizes=3",
        "rate=[1]",
        "other=1",
        "steps=1,steps=2",
        "sizes[0]=7",
        "on=maybe",
        "rate",
        "name=a[1",
        "rate = 2",
    ]
    changes = [
        ("rate", 2),
        ("steps", 2.0),
        ("on", 1),
        ("steps", True),
        ("name", 3),
        ("nothing", "x"),
        ("sizes", [np.int64(3)]),
        ("sizes", (1, 2)),
        ("rate", "1"),
        ("other", 1),
        ("rate", None),
    ]
    kinds = {"a": int, "b": float}
    seen = [outcome(fresh().parse, text) for text in texts]
    seen += [outcome(fresh().override_from_dict, dict([change])) for change in changes]
    seen += [
        outcome(training.parse_values, text, kinds, True)
        for text in ("a[1]=2,a[0]=3,c=1,b=[1]", "a=1,a[0]=1", "a[0]=[1]")
    ]
    seen += [outcome(fresh().get, *pair) for pair in (("rate", 1), ("steps", 0.5), ("other", 4), ("sizes", 1))]
    seen += [outcome(fresh().add_hparam, *pair) for pair in (("rate", 1), ("parse", 1), ("empty", []))]
    seen += [fresh().to_json(sort_keys=True), str(fresh()), fresh().parse_json('{"rate": 3}'), "on" in fresh(),
             pickle.loads(pickle.dumps(fresh()))]
    return lambda _: [repr(each) for each in seen]


@case
def placement():
    devices = []
    for strategy in (
        training.RandomStrategy(5, 1),
        training.GreedyLoadBalancingStrategy(3, training.byte_size_load_fn),
    ):
        with tf.Graph().as_default(), tf.device(tf.train.replica_device_setter(5, ps_strategy=strategy)):
            devices += [tf.get_variable(f"v{n}", [size]).device for n, size in enumerate([9, 1, 4, 2, 2, 7])]
    return lambda _: devices


@case
def buckets():
    length = tf.data.make_one_shot_iterator(tf.data.Dataset.from_tensor_slices([1, 4, 2, 6, 3, 1, 5])).get_next()
    batch = training.bucket_by_sequence_length(length, {"ids": tf.range(length), "double": 2 * length}, 2, [3, 5],
                                               dynamic_pad=True, keep_input=tf.not_equal(length, 2))

    def run(session):
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        batches = sorted((session.run(batch) for _ in range(3)), key=lambda found: found[0][0])
        coordinator.request_stop()
        coordinator.join(threads)
        return batches, [tensor.shape.as_list()[0] for tensor in tf.nest.flatten(batch)]

    return run
