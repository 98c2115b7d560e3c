"""Lost, silent and late workers, with workers that a test controls."""

import contextlib
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evo.backends import job
from evo.backends.dispatcher import backend_on
from evo.backends.handover import Handover
from evo.backends.job import DeadlyBatchError, Job
from tests.support.runs import wait_until
from tests.support.workers import FakePool, FakeWorker, Squares

BATCHES = range(12)
SQUARES = [(batch, batch**2) for batch in BATCHES]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(job, "_LATE_SECONDS", 0.01)


def results_on(workers, job, at_once=None):
    with backend_on(FakePool(workers, at_once)) as backend:
        return sorted(backend.start(job).results())


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 5)), max_size=3))
def test_each_batch_is_answered_once_however_workers_die(mortals):
    workers = [FakeWorker(cores, lives) for cores, lives in mortals]
    assert results_on([*workers, FakeWorker()], Job(Squares(), BATCHES)) == SQUARES


def test_the_batches_of_a_silent_worker_go_to_the_others():
    stopped, healthy = FakeWorker(cores=2), FakeWorker()
    stopped.awake.clear()
    with backend_on(FakePool([stopped, healthy])) as backend:
        backend.prepare(task := Squares())
        under_way = backend.start(Job(task, BATCHES, seconds=1000))
        wait_until(lambda: len(stopped.calls) == 2)
        stopped.is_silent = True
        assert sorted(under_way.results()) == SQUARES
    assert sorted(healthy.done) == list(BATCHES)


def test_the_batch_of_a_silent_worker_goes_to_another_node_before_its_idle_neighbours():
    first, neighbour, healthy = FakeWorker(node="cut"), FakeWorker(node="cut"), FakeWorker()
    first.awake.clear()
    with backend_on(FakePool([first, neighbour, healthy])) as backend:
        backend.prepare(task := Squares())
        under_way = backend.start(Job(task, [3], seconds=1000))
        wait_until(lambda: first.calls)
        first.is_silent = True
        assert list(under_way.results()) == [(3, 9)]
    assert (neighbour.calls, healthy.done) == ([], [3])


def test_a_late_batch_is_copied_to_an_idle_worker_and_its_second_answer_is_dropped(impatient):
    slow, quick = FakeWorker(), FakeWorker()
    slow.awake.clear()
    with backend_on(FakePool([slow, quick])) as backend:
        backend.prepare(task := Squares())
        assert sorted(backend.start(Job(task, BATCHES, seconds=0)).results()) == SQUARES
        assert (len(slow.calls), slow.done) == (1, [])
        slow.awake.set()
        assert sorted(backend.start(Job(task, [20, 30])).results()) == [(20, 400), (30, 900)]


def test_a_batch_that_is_merely_long_is_no_fault_and_is_copied_only_once(impatient):
    workers = [FakeWorker() for _ in range(6)]
    assert results_on(workers, Job(Squares(seconds=0.8), [3], seconds=0)) == [(3, 9)]
    assert sum(len(worker.calls) for worker in workers) <= 2


def test_the_batch_that_crashes_its_process_is_blamed_and_not_its_neighbours():
    workers = [FakeWorker(cores=4, deadly=[5]) for _ in range(12)]
    with pytest.raises(DeadlyBatchError) as caught:
        results_on(workers, Job(Squares(), BATCHES), at_once=1)
    assert caught.value.batch == 5
    assert [worker.calls[-1] for worker in workers if worker.is_lost][-1] == (5, 4)


def test_a_task_that_kills_workers_as_they_load_it_is_given_up():
    workers = [FakeWorker(deadly=[None]) for _ in range(9)]
    with pytest.raises(DeadlyBatchError) as caught:
        results_on(workers, Job(Squares(), BATCHES), at_once=1)
    assert caught.value.batch is None


def test_a_machine_that_takes_many_workers_with_it_is_one_loss():
    on_one_machine = [FakeWorker(lives=-1, node="gone") for _ in range(8)]
    assert results_on([*on_one_machine, FakeWorker()], Job(Squares(), BATCHES)) == SQUARES


def test_batches_that_can_be_joined_make_one_call_for_a_workers_cores():
    worker = FakeWorker(cores=4)
    assert results_on([worker], Job(Squares(), [1] * 6, join=sum)) == [(2, 4), (4, 16)]
    assert worker.calls == [(4, 4), (2, 2)]


def test_a_part_of_a_backend_keeps_to_its_share():
    worker = FakeWorker(cores=6)
    worker.awake.clear()
    with backend_on(FakePool([worker])) as backend:
        backend.prepare(task := Squares())
        jobs = [backend.part(of=3).start(Job(task, batches)) for batches in (BATCHES, [20])]
        wait_until(lambda: (20, 1) in worker.calls)
        assert worker.calls == [(0, 1), (1, 1), (20, 1)]
        worker.awake.set()
        assert sorted(jobs[0].results()) == SQUARES


def test_a_cancelled_backend_ends_every_wait():
    with backend_on(FakePool([])) as backend:
        waiting = backend.part(of=2).start(Job(Squares(), BATCHES))
        backend.cancel()
        with pytest.raises(KeyboardInterrupt):
            list(waiting.results())


def test_threads_go_on_for_good_if_their_successor_fails():
    stand_in, failures, may_fail = FakeWorker(), [], threading.Event()

    def fail():
        may_fail.wait()
        raise RuntimeError("no room")

    pool = Handover(FakePool([stand_in]), FakePool([]), fail, failures.append)
    with contextlib.closing(pool), backend_on(pool) as backend:
        assert sorted(backend.start(Job(Squares(), BATCHES)).results()) == SQUARES
        may_fail.set()
        wait_until(lambda: failures)
        assert sorted(backend.start(Job(Squares(), BATCHES)).results()) == SQUARES
    assert list(map(str, failures)) == ["no room"]
