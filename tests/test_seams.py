"""What the architecture promises of backends, listeners, configs and allowed code."""

import re
from pathlib import Path

import pytest

import evo
from evo import eval as evaluate
from evo import run
from evo.backends.launch import Local, launch
from evo.backends.order import Request
from evo.config import group_files
from evo.config.compose import Composer
from evo.training.listeners.base import Listener
from evo.training.plan import plan_run
from evo.training.session import carry_out
from tests.support.players import forget
from tests.support.runs import ROOT, SMALL
from tests.support.tutorial import TINY, write_flappy
from tests.support.workers import Squares


def test_a_backend_runs_work_that_is_no_game():
    with launch(Local(), 3) as backend:
        results = dict(backend.start(Request(Squares(), range(10, 30))).results())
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
        carry_out(plan, Path("run"), launch(Local(), 1), [stopped])
    assert stopped.events == [1, 2, KeyboardInterrupt, "close"]
    resumed = Diary()
    carry_out(plan_run({"resume": "run"}), Path("run"), launch(Local(), 1), [resumed])
    assert resumed.events == [3, "end", True, "close"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (run, "game=snake"),
        (run, "experiment=snake_perfect algo=cma"),
        (run, "game=pacman agent=learning"),
        (run, "init=RUN"),
        (run, "resume=RUN"),
        (evaluate, "RUN game=snake"),
    ],
)
def test_a_command_composes_once_and_reads_each_file_once(command, words, small_run, monkeypatch):
    calls = []

    def count(kind, name):
        method = getattr(kind, name)

        def counted(self, *given, **named):
            calls.append(named.get("config_path") or given[0])
            return method(self, *given, **named)

        monkeypatch.setattr(kind, name, counted)

    count(Composer, "compose")
    count(group_files._Folder, "load_config")
    words = words.replace("RUN", str(small_run.path)).split()
    assert command.main([*words, "--cfg", "--config-dir", "."]) == 0
    files = [name for name in calls if "/" in name]
    assert len(files) == len(set(files)) >= 2
    assert len(calls) - len(files) == 2  # The root config is read once, and composed once.


def test_code_that_one_command_was_given_is_not_allowed_in_the_next():
    game = write_flappy()
    words = [f"{key}={value}" for key, value in TINY.items()]
    assert run.main([f"game={game}", *words, "generations=1", "backend=local", "out=run"]) == 0
    assert evaluate.main(["run"]) == 2
    with pytest.raises(evo.InputError, match="If you trust it"):
        evo.load("run")


def test_a_program_names_its_code_once_and_a_policy_brings_its_own():
    done = evo.train(**TINY, game=write_flappy(), generations=1)
    policy = evo.load(done.path)
    assert evo.train(resume=done, generations=2).best.meta["game"] == policy.meta["game"]
    forget()
    assert evo.evaluate(policy, game={"gap": 0.3}, episodes=2).policy.player.game.gap == 0.3


def test_nothing_outside_the_policies_asks_what_kind_a_player_is():
    asks = re.compile(r"\bplayer\.agent\b|(if|not|and|or) [\w.]*player\.(net|observer)\b(?!\.)")
    of_one_game = re.compile(r"learns_map|\bMARKS\b|\.marks\b|death|Pac-Man")
    for path in ROOT.glob("evo/**/*.py"):
        if path.parent.name != "policies" and path.name != "tally.py":
            assert not asks.search(path.read_text()), path
            assert not of_one_game.search(path.read_text()), path
