import errno
import os
import random
import threading
from pathlib import Path

import numpy as np
import pytest

import evo
import games
from evo import run
from evo.backends.dispatcher import backend_on
from evo.rollout.episode import Episode
from evo.rollout.rollout import Rollout
from evo.rollout.seeds import first_test_seed, training_seeds
from evo.training.listeners import recorder
from tests.support import toys
from tests.support.players import play_on
from tests.support.runs import SMALL, outcome
from tests.support.tutorial import TINY, write_flappy
from tests.support.workers import FakePool, FakeWorker


def test_an_error_shows_the_users_traceback_with_the_genome_and_the_seed(capsys):
    seed = training_seeds(0, 2, 2)[1]
    failing = f"state.rng = random.Random(seed + 0 // (seed - {seed}))"
    game = write_flappy(old="state.rng = random.Random(seed)", new=failing)
    words = [f"{key}={value}" for key, value in TINY.items()]
    assert run.main([f"game={game}", *words, "backend=local", "out=run"]) == 1
    text = capsys.readouterr().err
    assert text.count('File "') == 1
    for part in (failing, "ZeroDivisionError", f"seed was {seed}.", "with 2 generations done"):
        assert part in text
    assert evo.load("run/failed.npz", game=game).genome.size == 98


def test_the_seed_is_found_among_compiled_episodes_that_run_side_by_side():
    bad = first_test_seed() + 3

    class Fragile(toys.Stones):
        @games.kernel
        def reset(state, tables, seed):
            toys.reset(state, tables, seed)
            state.worth[15] = seed

        @games.kernel
        def step(state, tables, action):
            if state.steps == 2 and state.worth[15] == bad:
                raise ValueError("brittle")
            return toys.step(state, tables, action)

    with pytest.raises(evo.PlayError, match="brittle") as caught:
        evo.train(**TINY | {"test.episodes": 6}, game=Fragile, generations=1, workers=1, out="run")
    assert caught.value.seed == bad
    np.testing.assert_array_equal(caught.value.genome, evo.load("run").genome)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("return 0 < state.y < 1", "pass", "`step` returned None"),
        ("state.pipe -= 0.025", "state.score = float('nan')", "ended with score=nan"),
        ("return 0 < state.y < 1", "return 1, False", r"`step` returned \(1, False\)"),
        (
            "    def draw",
            "    def legal(self, *_): return [0]\n    def draw",
            r"`legal` gave \[0\]",
        ),
        ("state.pipe -= 0.025", "raise SystemExit(3)", "SystemExit: 3"),
        ("state.pipe -= 0.025", "while True: state.y = 1", "(?s)while True.*after 0.3 seconds"),
        ("    def draw", "    def legal(self, *_): return 0\n    def draw", "No action is legal"),
    ],
)
def test_a_game_that_misbehaves_is_stopped_and_told_why(old, new, words):
    evo.evaluate(game=write_flappy(), agent="random", episodes=1)  # Compiling takes time too.
    keys = {"game": write_flappy(old=old, new=new), "agent": "random", "workers": 1}
    with pytest.raises(evo.PlayError, match=words):
        evo.evaluate(**keys, backend={"timeout": 0.3 if "while" in new else 100})
    for thread in threading.enumerate():
        if thread.name == "evo-guarded":
            thread.join(60)
            assert not thread.is_alive()


@pytest.mark.parametrize("new", ["return", "rows[0, 0] = 1; _ =", "rows[0] = float('nan'); _ ="])
def test_an_observer_that_leaves_the_net_blind_is_stopped(new):
    with pytest.raises(evo.PlayError, match="`observe` must write a finite number"):
        evo.train(**TINY, game=write_flappy(old="rows[0] =", new=new), generations=1)


def test_a_game_that_never_ends_is_cut_off_everywhere(caplog):
    class Endless(toys.PlainStones):
        def step(self, state, tables, action):
            state.steps += 1
            return True

    result = evo.evaluate(game=Endless, agent="random", episodes=2)
    assert result.stats["steps"].tolist() == [10_000] * 2
    assert "2 of 2 episodes had not ended after game.max_steps=10000" in caplog.text
    for game in (Endless(max_steps=3), toys.Stones(max_steps=3)):
        result = evo.evaluate(game=game, agent="random", episodes=9)
        episode = Episode(result.policy.player, result.policy.genome, 0)
        assert [episode.step(episode.choice()) for _ in range(3)] == [True, True, False]
        assert set(result.stats["steps"]) == {3}


def test_a_game_that_seeds_the_global_generator_repeats_on_threads():
    class Global(toys.PlainStones):
        def reset(self, state, tables, seed):
            random.seed(seed)
            super().reset(state, tables, seed)

        def step(self, state, tables, action):
            state.score += sum(random.random() for _ in range(3000))
            return super().step(state, tables, action)

    one, four = (evo.evaluate(game=Global, agent="random", episodes=60, workers=n) for n in (1, 4))
    assert one.table.equals(four.table)


def test_a_lost_worker_costs_only_its_batch(small_run):
    player, genomes = small_run.best.player, np.load(small_run.path / "checkpoint.npz")["genomes"]
    workers, seeds = [FakeWorker(lives=lives) for lives in (0, 1, 3, 999)], np.arange(7)
    with backend_on(FakePool(workers)) as backend:
        measures = play_on(backend, player, genomes, seeds)
    np.testing.assert_array_equal(measures, Rollout(player).play(genomes, seeds))
    assert sum(len(batch) for worker in workers for batch in worker.done) == 7 * len(genomes)


def test_a_batch_that_kills_every_worker_ends_the_run(small_run):
    pool, best = FakePool([FakeWorker(lives=0) for _ in range(9)], at_once=1), small_run.best
    with backend_on(pool) as backend, pytest.raises(evo.PlayError, match="4 workers died on one"):
        play_on(backend, best.player, best.genome[None], np.arange(2))


@pytest.mark.parametrize("files", [9, 10, 14, 17])
def test_a_full_disk_leaves_the_last_checkpoint_whole(small_run, files, monkeypatch):
    room = iter(range(files))

    def fsync(descriptor):
        if next(room, None) is None:
            os.ftruncate(descriptor, 100)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full:
        full.setattr(recorder, "CHECKPOINT_SECONDS", 0)
        full.setattr(os, "fsync", fsync)
        with pytest.raises(evo.InputError, match=r"(?s)No space left.*keeps its checkpoint"):
            evo.train(**SMALL, generations=8, out="run")
    assert not list(Path("run").rglob("*.partial"))
    assert outcome(evo.train(resume="run")) == outcome(small_run.path)
