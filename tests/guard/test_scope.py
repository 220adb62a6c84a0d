import asyncio
import contextlib
import gc
import pickle
import threading
import unittest
import weakref

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.client.session import BaseSession
from tensorflow.python.framework import ops

import graphrt
from graphrt.errors import InputError

v1 = tf.compat.v1


@pytest.fixture
def sess():
    with tf.Graph().as_default(), v1.Session() as session:
        yield session


def leak(sess, steps=10):
    for step in range(steps):
        sess.run(tf.constant(step))


def test_the_error_says_where_what_and_how_to_mend_it(sess):
    with pytest.raises(graphrt.GraphGrowthError) as caught, graphrt.finalize_graph() as guard:
        leak(sess)
    (finding,) = guard.findings
    assert (finding.file, finding.line, finding.steps) == (__file__, leak.__code__.co_firstlineno + 2, 5)
    for part in (f"test_scope.py:{finding.line}", "sess.run(tf.constant(step))", "1 op per step", "Fix: "):
        assert part in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_four_times_is_not_again_and_again(sess):
    with graphrt.finalize_graph() as guard:
        leak(sess, 4)
    assert guard.findings == []


def test_a_swallowed_error_comes_back_at_the_end(sess):
    with pytest.raises(graphrt.GraphGrowthError, match="small-ops"), graphrt.finalize_graph():  # noqa: SIM117
        with contextlib.suppress(Exception):
            leak(sess)


def test_an_error_in_another_thread_comes_back_at_the_end(sess):
    def work():
        with sess.graph.as_default(), contextlib.suppress(graphrt.GraphGrowthError):
            leak(sess)

    guard = graphrt.finalize_graph().start()
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    with pytest.raises(graphrt.GraphGrowthError):
        guard.stop()


def test_another_error_is_not_hidden_and_the_finding_not_lost(sess):
    with pytest.warns(graphrt.GraphGrowthWarning), pytest.raises(KeyError), graphrt.finalize_graph():
        with contextlib.suppress(Exception):
            leak(sess)
        raise KeyError


def test_warning_comes_once_from_the_line_and_the_loop_goes_on(sess):
    with pytest.warns(graphrt.GraphGrowthWarning) as warned, graphrt.finalize_graph(action="warn") as guard:
        leak(sess)
    (finding,) = guard.findings
    assert [(warning.filename, warning.lineno) for warning in warned] == [(__file__, finding.line)]
    assert finding.steps == 10


def test_decorators_guard_each_call_by_itself(sess):
    guarded = graphrt.finalize_graph(leak)
    for _ in range(3):
        guarded(sess, 3)
    with pytest.raises(graphrt.GraphGrowthError):
        guarded(sess)


def test_generators_and_coroutines_are_guarded_while_they_run(sess):
    @graphrt.finalize_graph()
    def generator():
        yield leak(sess)

    @graphrt.finalize_graph()
    async def coroutine():
        leak(sess)

    with pytest.raises(graphrt.GraphGrowthError):
        list(generator())
    with pytest.raises(graphrt.GraphGrowthError):
        asyncio.run(coroutine())


def test_a_unittest_class_can_be_decorated(sess):
    @graphrt.finalize_graph
    class Case(unittest.TestCase):
        def test_clean(self):
            leak(sess, 1)

        def test_leaking(self):
            leak(sess)

    result = unittest.defaultTestLoader.loadTestsFromTestCase(Case).run(unittest.TestResult())
    assert (result.testsRun, [case.id().rpartition(".")[2] for case, _ in result.errors]) == (2, ["test_leaking"])


@pytest.mark.parametrize("use_resource", [False, True])
def test_strict_finalizes_at_the_first_real_run(sess, tmp_path, use_resource):
    with pytest.raises(graphrt.GraphGrowthError, match="late-op"), graphrt.finalize_graph(strict=True):
        weight = v1.Variable(v1.random_normal([2]), use_resource=use_resource)
        sess.run([v1.global_variables_initializer(), v1.local_variables_initializer(), v1.tables_initializer()])
        sess.run(weight.assign([1, 2]))
        saver = v1.train.Saver()
        saver.restore(sess, saver.save(sess, str(tmp_path / "model")))
        total = tf.reduce_sum(weight)
        assert not sess.graph.finalized
        sess.run(total)
        assert sess.graph.finalized
        size = sess.graph.version
        with pytest.raises(graphrt.GraphGrowthError, match="tf.negative"):
            tf.negative(total)
        with pytest.raises(graphrt.GraphGrowthError, match="import_graph_def"):
            tf.import_graph_def(sess.graph.as_graph_def())
        assert len(sess.graph.as_graph_def().node) == size
    assert not sess.graph.finalized
    assert sess.run(-total) == -3


def test_a_training_step_written_as_an_assign_is_a_real_run(sess):
    weight = v1.Variable(1.0)
    train = tf.group(weight.assign(weight - 0.1))
    with graphrt.finalize_graph(strict=True):
        sess.run(weight.initializer)
        sess.run(train)
        assert sess.graph.finalized


def test_allow_growth_holds_for_its_block_and_its_thread(sess):
    one, elsewhere = tf.constant(1), []
    with graphrt.finalize_graph(strict=True):
        sess.run(one)
        with graphrt.allow_growth():
            assert sess.run(one + 1) == 2
            thread = threading.Thread(target=lambda: elsewhere.append(sess.graph.finalized))
            thread.start()
            thread.join()
        assert elsewhere == [True] and sess.graph.finalized


def test_the_users_own_finalize_outlasts_the_guard(sess):
    with graphrt.finalize_graph(strict=True):
        leak(sess, 1)
        sess.graph.finalize()
    assert sess.graph.finalized


def test_a_budget_allows_exactly_that_many_late_ops(sess):
    with graphrt.finalize_graph(budget=9):
        leak(sess, 10)
    with pytest.raises(graphrt.GraphGrowthError, match="budget of 8"), graphrt.finalize_graph(budget=8):
        leak(sess, 10)


def test_an_import_cannot_overdraw_the_budget(sess):
    one = tf.constant(1) + 1
    with pytest.raises(graphrt.GraphGrowthError, match="import_graph_def"), graphrt.finalize_graph(budget=2):
        sess.run(one)
        tf.import_graph_def(sess.graph.as_graph_def())


@pytest.mark.parametrize("options", [{"action": "log"}, {"budget": -1}, {"budget": "5"}, {"strict": "no"}])
def test_wrong_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        graphrt.finalize_graph(**options)


def test_passing_a_graph_explains_the_right_use(sess):
    with pytest.raises(InputError, match="watches every graph"):
        graphrt.finalize_graph(sess.graph)


def test_tensorflow_is_as_before_afterwards():
    def state():
        return [dict(vars(owner)) for owner in (BaseSession, ops.Graph, ops.Operation)]

    before = state()
    with graphrt.finalize_graph(), graphrt.finalize_graph(strict=True):
        assert state() != before
    assert state() == before


def test_a_later_wrapper_survives_and_runs_are_not_counted_twice(sess, monkeypatch):
    monkeypatch.setattr(BaseSession, "run", BaseSession.run)
    calls = []
    with graphrt.finalize_graph():
        hooked = BaseSession.run
        BaseSession.run = lambda *args: calls.append(1) or hooked(*args)
    leak(sess)
    assert len(calls) == 10
    with graphrt.finalize_graph() as guard:
        leak(sess, 3)
    assert guard._detector.counts.runs == 3


def test_the_guard_keeps_no_graph_alive():
    with graphrt.finalize_graph():
        with tf.Graph().as_default() as graph:
            tf.constant(1)
        alive = weakref.ref(graph)
        del graph
        gc.collect()
        assert alive() is None


def load():
    return graphrt.load_encoder(lambda x: x * 2, input_shape=(2,))


def test_an_encoder_for_each_env_or_each_experiment_is_no_finding():
    with graphrt.finalize_graph(strict=True) as guard:
        pool = [load() for _ in range(10)]
        for _ in range(10):
            with load() as encoder:
                for _ in range(20):
                    encoder(np.ones(2))
    assert guard.findings == [] and len(pool) == 10


@pytest.mark.parametrize("calls", [0, 1])
def test_an_encoder_per_step_is_found(calls):
    with pytest.raises(graphrt.GraphGrowthError, match="model-loaded"), graphrt.finalize_graph():
        for _ in range(12):
            encoder = load()
            for _ in range(calls):
                encoder(np.ones(2))


@pytest.mark.parametrize("guard_first", [True, False])
def test_a_healed_leak_is_found_at_the_same_step(guard_first):
    from graphrt.speedup import switch

    guard = graphrt.finalize_graph(action="warn")
    steps = [guard.start, lambda: graphrt.speed_up(heal=True)]
    for step in steps if guard_first else reversed(steps):
        step()
    try:
        with tf.Graph().as_default(), v1.Session() as session, pytest.warns(graphrt.GraphGrowthWarning):
            leak(session, 6)
        assert switch.fast_run.loops.report.healed
    finally:
        guard.stop()
        switch.turn_off()
    assert [(finding.steps, finding.ops_per_step) for finding in guard.findings] == [(6, 1)]


def test_a_run_that_was_put_in_a_variable_earlier_is_seen(sess):
    run = sess.run
    with pytest.raises(graphrt.GraphGrowthError), graphrt.finalize_graph():
        for step in range(6):
            run(tf.constant(step))


def test_a_helpers_finding_names_the_loop_that_calls_it(sess):
    def helper(step):
        return sess.run(tf.constant(step))

    def one_step(step):
        helper(step)

    with pytest.raises(graphrt.GraphGrowthError, match=r"called from .*: one_step\(step\)"), graphrt.finalize_graph():
        for step in range(6):
            one_step(step)


def test_runs_of_an_encoder_that_was_made_earlier_are_seen():
    encoder = load()
    with pytest.raises(graphrt.GraphrtError, match="small-ops"), graphrt.finalize_graph(), tf.Graph().as_default():
        for step in range(6):
            tf.constant(step)
            encoder(np.ones(2))
