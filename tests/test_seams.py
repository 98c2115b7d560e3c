"""What the architecture promises of backends, listeners, configs and allowed code."""

from pathlib import Path

import pytest

import evo
from evo import eval as evaluate
from evo import run
from evo.backends.job import Job
from evo.backends.launch import Local, launch
from evo.training.listeners.base import Listener
from evo.training.plan import plan_run
from evo.training.train import train
from tests.support.players import forget
from tests.support.runs import SMALL
from tests.support.tutorial import TINY, write_flappy
from tests.support.workers import Squares


def test_a_backend_runs_work_that_is_no_game():
    with launch(Local(), 3) as backend:
        results = dict(backend.start(Job(Squares(), range(10, 30))).results())
    assert results == {number: number**2 for number in range(10, 30)}


class Diary(Listener):
    def __init__(self, fails_after=None):
        self.events, self.fails_after = [], fails_after

    def update(self, now):
        self.events.append(now.generations)
        if now.generations == self.fails_after:
            raise KeyboardInterrupt

    def end_training(self):
        self.events.append("end")

    def finish(self, outcome):
        self.events.append(outcome.test.score == evo.Run("run").summary["test"]["score"])

    def fail(self, error):
        self.events.append(type(error))

    def close(self):
        self.events.append("close")


def test_a_listener_hears_each_event_after_the_folder_has():
    plan, stopped = plan_run(SMALL | {"generations": 3}), Diary(fails_after=2)
    with pytest.raises(KeyboardInterrupt):
        train(plan, Path("run"), [stopped], launcher=launch(Local(), 1))
    assert stopped.events == [1, 2, KeyboardInterrupt, "close"]
    resumed = Diary()
    train(plan_run({"resume": "run"}), Path("run"), [resumed], launcher=launch(Local(), 1))
    assert resumed.events == [3, "end", True, "close"]


def test_code_that_one_command_was_given_is_not_allowed_in_the_next():
    game = write_flappy()
    words = [f"{key}={value}" for key, value in TINY.items()]
    assert run.main([f"game={game}", *words, "generations=1", "backend=local", "out=run"]) == 0
    assert evaluate.main(["run"]) == 2
    with pytest.raises(evo.InputError, match="If you trust it"):
        evo.evaluate(evo.load("run"))


def test_a_program_names_its_code_once_and_a_policy_brings_its_own():
    done = evo.train(**TINY, game=write_flappy(), generations=1)
    policy = evo.load(done.path)
    assert evo.train(resume=done, generations=2).best.meta["game"] == policy.meta["game"]
    forget()
    assert evo.evaluate(policy, game={"gap": 0.3}, episodes=2).policy.player.game.gap == 0.3
