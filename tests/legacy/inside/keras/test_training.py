import keras
import tensorflow as tf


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
