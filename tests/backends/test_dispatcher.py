"""Lost, silent and late workers, with workers that a test controls."""

import contextlib
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evo.backends import order
from evo.backends.handover import Handover
from evo.backends.order import DeadlyPieceError, Request
from evo.backends.scheduler import backend_on
from tests.support.runs import wait_until
from tests.support.workers import FakePool, FakeWorker, Squares

PIECES = range(12)
SQUARES = [(piece, piece**2) for piece in PIECES]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(order, "_LATE_SECONDS", 0.01)


def results_on(workers, request, at_once=None):
    with backend_on(FakePool(workers, at_once)) as backend:
        return sorted(backend.start(request).results())


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 5)), max_size=3))
def test_each_piece_is_answered_once_however_workers_die(mortals):
    workers = [FakeWorker(cores, lives) for cores, lives in mortals]
    assert results_on([*workers, FakeWorker()], Request(Squares(), PIECES)) == SQUARES


def test_the_pieces_of_a_silent_worker_go_to_the_others():
    stopped, healthy = FakeWorker(cores=2), FakeWorker()
    stopped.awake.clear()
    with backend_on(FakePool([stopped, healthy])) as backend:
        backend.prepare(task := Squares())
        under_way = backend.start(Request(task, PIECES, seconds=1000))
        wait_until(lambda: len(stopped.calls) == 2)
        stopped.is_silent = True
        assert sorted(under_way.results()) == SQUARES
    assert sorted(healthy.done) == list(PIECES)


def test_the_piece_of_a_silent_worker_goes_to_another_node_before_its_idle_neighbours():
    first, neighbour, healthy = FakeWorker(node="cut"), FakeWorker(node="cut"), FakeWorker()
    first.awake.clear()
    with backend_on(FakePool([first, neighbour, healthy])) as backend:
        backend.prepare(task := Squares())
        under_way = backend.start(Request(task, [3], seconds=1000))
        wait_until(lambda: first.calls)
        first.is_silent = True
        assert list(under_way.results()) == [(3, 9)]
    assert (neighbour.calls, healthy.done) == ([], [3])


def test_a_late_piece_is_copied_to_an_idle_worker_and_its_second_answer_is_dropped(impatient):
    slow, quick = FakeWorker(), FakeWorker()
    slow.awake.clear()
    with backend_on(FakePool([slow, quick])) as backend:
        backend.prepare(task := Squares())
        assert sorted(backend.start(Request(task, PIECES, seconds=0)).results()) == SQUARES
        assert (len(slow.calls), slow.done) == (1, [])
        slow.awake.set()
        assert sorted(backend.start(Request(task, [20, 30])).results()) == [(20, 400), (30, 900)]


def test_a_piece_that_is_merely_long_is_no_fault_and_is_copied_only_once(impatient):
    workers = [FakeWorker() for _ in range(6)]
    assert results_on(workers, Request(Squares(seconds=0.8), [3], seconds=0)) == [(3, 9)]
    assert sum(len(worker.calls) for worker in workers) <= 2


def test_the_piece_that_crashes_its_process_is_blamed_and_not_its_neighbours():
    workers = [FakeWorker(cores=4, deadly=[5]) for _ in range(12)]
    with pytest.raises(DeadlyPieceError) as caught:
        results_on(workers, Request(Squares(), PIECES), at_once=1)
    assert caught.value.piece == 5
    assert [worker.calls[-1] for worker in workers if worker.is_lost][-1] == (5, 4)


def test_a_task_that_kills_workers_as_they_load_it_is_given_up():
    workers = [FakeWorker(deadly=[None]) for _ in range(9)]
    with pytest.raises(DeadlyPieceError) as caught:
        results_on(workers, Request(Squares(), PIECES), at_once=1)
    assert caught.value.piece is None


def test_a_machine_that_takes_many_workers_with_it_is_one_loss():
    on_one_machine = [FakeWorker(lives=-1, node="gone") for _ in range(8)]
    assert results_on([*on_one_machine, FakeWorker()], Request(Squares(), PIECES)) == SQUARES


def test_pieces_that_can_be_joined_make_one_call_for_a_workers_cores():
    worker = FakeWorker(cores=4)
    assert results_on([worker], Request(Squares(), [1] * 6, join=sum)) == [(2, 4), (4, 16)]
    assert worker.calls == [(4, 4), (2, 2)]


def test_a_part_of_a_backend_keeps_to_its_share():
    worker = FakeWorker(cores=6)
    worker.awake.clear()
    with backend_on(FakePool([worker])) as backend:
        backend.prepare(task := Squares())
        orders = [backend.part(of=3).start(Request(task, pieces)) for pieces in (PIECES, [20])]
        wait_until(lambda: (20, 1) in worker.calls)
        assert worker.calls == [(0, 1), (1, 1), (20, 1)]
        worker.awake.set()
        assert sorted(orders[0].results()) == SQUARES


def test_a_cancelled_backend_ends_every_wait():
    with backend_on(FakePool([])) as backend:
        waiting = backend.part(of=2).start(Request(Squares(), PIECES))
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
        assert sorted(backend.start(Request(Squares(), PIECES)).results()) == SQUARES
        may_fail.set()
        wait_until(lambda: failures)
        assert sorted(backend.start(Request(Squares(), PIECES)).results()) == SQUARES
    assert list(map(str, failures)) == ["no room"]
