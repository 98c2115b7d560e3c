"""Ctrl-C as a command starts, and in the middle of an evaluation."""

import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import evo
from evo import command, signals, terminal
from evo import eval as eval_command
from evo.analysis.intervals import mean_estimate
from evo.evaluation.evaluator import Evaluator
from tests.support.runs import start

RANDOM_SNAKE = ["game=snake", "agent=random", "game.size=8"]


def test_ctrl_c_during_the_first_imports_prints_no_traceback():
    Path("numpy.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)\n")
    process = start("-m", "evo.run", "game=snake")
    assert process.communicate(timeout=60) == ("", "Stopped.\n")
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("typed", "seen", "is_guarded"),
    [
        ("python -m evo", "-m", True),
        ("python -X dev -m evo.eval -m a", "-m -m a", True),
        ("python -Bmevo.plot a", "-m a", True),
        ("python -m evolve", "-m", False),
        ("python -m mine -m evo.run", "-m -m evo.run", False),
        ("python mine.py evo.run", "mine.py evo.run", False),
    ],
)
def test_only_our_commands_take_over_ctrl_c(monkeypatch, typed, seen, is_guarded):
    handlers = {}
    monkeypatch.setattr(sys, "orig_argv", typed.split())
    monkeypatch.setattr(sys, "argv", seen.split())
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr("gc.disable", lambda: None)
    signals.guard_start_of_command()
    assert (signal.SIGINT in handlers) == is_guarded


def test_a_stop_that_a_library_turns_into_another_error_is_still_a_stop(capsys):
    def load_library(arguments):
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            raise ImportError("initialization failed") from None

    assert command.execute(load_library, str, []) == 143
    assert capsys.readouterr().err == "Stopped.\n"


def test_the_time_left_follows_from_the_pace(monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(terminal, "time", clock)
    with terminal.episode_display(1010) as advance:
        clock.now = 6
        advance(0)
        clock.now = 24
        advance(10)
    assert capsys.readouterr().out.splitlines() == [
        "Played 0 of 1,010 episodes",
        "Played 10 of 1,010 episodes; about 40 minutes left",
    ]


def stop_after(monkeypatch, episodes):
    """Press Ctrl-C once so many episodes have come back."""
    submit = Evaluator.submit
    counts = []

    def count(ended):
        counts.append(ended)
        if sum(counts) >= episodes:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(
        Evaluator,
        "submit",
        lambda self, request, _, keep: submit(self, request, count, keep),
    )


@pytest.mark.parametrize("done", [3, 109])
def test_a_stopped_evaluation_reports_the_episodes_that_are_done(monkeypatch, capsys, done):
    whole = evo.evaluate(game={"name": "snake", "size": 8}, agent="random", episodes=done)
    stop_after(monkeypatch, done)
    assert eval_command.main([*RANDOM_SNAKE, "workers=1", "out=games.csv"]) == 130
    out, errors = capsys.readouterr()
    assert f"Score {mean_estimate(whole.stats['score'])} over {done} test episodes" in out
    assert f"Only {done} of 1,000 episodes were done" in out
    assert "shorter ones" in out
    assert errors == "Stopped.\nNothing was saved in games.csv.\n"
    assert not Path("games.csv").exists()


def test_a_stop_before_any_episode_reports_no_score(monkeypatch, capsys):
    monkeypatch.setattr(Evaluator, "prepare", lambda *_: signal.raise_signal(signal.SIGINT))
    assert eval_command.main(RANDOM_SNAKE) == 130
    assert capsys.readouterr() == ("", "Stopped.\nNo episode was done yet.\n")


def test_playing_in_stages_gives_the_same_episodes():
    assert eval_command.main([*RANDOM_SNAKE, "episodes=1001", "out=games.csv"]) == 0
    whole = evo.evaluate(game={"name": "snake", "size": 8}, agent="random", episodes=1001)
    pd.testing.assert_frame_equal(pd.read_csv("games.csv"), whole.table, check_dtype=False)
