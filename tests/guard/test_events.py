import pytest
import tensorflow.compat.v1 as tf

from graphrt._tf import events


class Recorder(events.Listener):
    def __init__(self):
        self.seen = []

    def after_run(self, session, fetches, feed_dict, result):
        self.seen.append(result)

    def after_callable(self, session, fetches, feed_dict, result):
        self.seen.append((fetches, list(feed_dict), result))

    def derive_seed(self, graph):
        return 77


@pytest.mark.parametrize("listener_first", [True, False])
def test_a_listener_sees_what_a_substitute_serves_whichever_came_first(listener_first):
    recorder = Recorder()
    steps = [lambda: events.subscribe(recorder), lambda: events.substitute("run", lambda stock: lambda *_: "served")]
    for step in steps if listener_first else reversed(steps):
        step()
    try:
        with tf.Graph().as_default(), tf.Session() as session:
            assert session.run(tf.constant(1)) == "served"
    finally:
        events.substitute("run", None)
        events.unsubscribe(recorder)
    assert recorder.seen == ["served"]


def test_callables_and_seeds_are_events_until_the_listener_leaves():
    from tensorflow.core.protobuf.config_pb2 import CallableOptions

    events.subscribe(recorder := Recorder())
    with tf.Graph().as_default(), tf.Session() as session:
        try:
            tf.set_random_seed(3)
            assert (tf.get_seed(None), tf.get_seed(5)) == ((3, 77), (3, 5))
            session._make_callable_from_options(CallableOptions(fetch=[tf.constant(2, name="two").name]))()
        finally:
            events.unsubscribe(recorder)
        assert tf.get_seed(None) != (3, 77)
    assert recorder.seen == [(("two:0",), [], [2])]
