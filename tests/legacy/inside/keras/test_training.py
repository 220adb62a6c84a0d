import keras
import numpy as np
import pytest
import tensorflow as tf

from graphrt.verify.recorder import graphs


def ancestors(op):
    seen, pending = set(), [op]
    while pending:
        if (one := pending.pop()) not in seen:
            seen.add(one)
            pending += [*one.control_inputs, *(tensor.op for tensor in one.inputs)]
    return seen


def test_no_weight_changes_before_every_gradient_is_computed():
    keras.backend.clear_session()
    model = keras.Sequential([keras.layers.Embedding(3, 2, input_length=1), keras.layers.Dense(2)])
    model.compile("sgd", "mse")
    model._make_train_function()
    last_kernel = model.layers[-1].kernel.op
    (update,) = [
        op for op in tf.get_default_graph().get_operations()
        if op.type == "Assign" and op.inputs[0].op is last_kernel and op.name.startswith("training")
    ]
    assert any("embedding_lookup_grad" in op.name for op in ancestors(update))


# The step that Keras 2.2.4 on TensorFlow 1.15 took in nine tries of ten or more.
@pytest.mark.parametrize(("optimizer", "step"), [("Adam", 0.744), ("Adamax", 0.526), ("Nadam", 1.494)])
def test_the_first_step_is_the_one_that_the_old_stack_nearly_always_took(optimizer, step):
    keras.backend.clear_session()
    model = keras.Sequential([keras.layers.Dense(1, input_shape=(1,), kernel_initializer="ones")])
    model.compile(type("Mine", (getattr(keras.optimizers, optimizer),), {})(1.0), "mae")
    model.train_on_batch(np.ones((1, 1)), np.zeros((1, 1)))
    assert model.get_weights()[-1].item() == pytest.approx(-step, abs=1e-3)


def test_verify_settles_the_counter_as_it_does_on_the_reference():
    with tf.Graph().as_default():
        weight, optimizer = keras.backend.variable([1.0]), keras.optimizers.Adam()
        step = tf.group(optimizer.get_updates(tf.reduce_sum(weight), [weight]))
        assert optimizer.iterations.op in graphs.Plan([], [step], []).racing.values()
