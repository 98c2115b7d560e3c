from pathlib import Path

import pandas as pd
import pytest

import evo
from evo.eval import main
from games.core.registry import all_games
from games.snake import Snake


def test_it_repeats_the_runs_own_test(small_run, capsys):
    assert main([str(small_run.path), "episodes=20", "out=games.csv"]) == 0
    table = pd.read_csv("games.csv")
    assert list(table) == ["seed", *Snake.stats]
    assert table.score.mean() == small_run.summary["test"]["score"]
    assert "95% interval" in capsys.readouterr().out
    pd.testing.assert_frame_equal(
        table, evo.evaluate(small_run, episodes=20).table, check_dtype=False
    )


def test_seed_and_split_pick_other_episodes():
    keys = [{}, {"seed": 1}, {"split": "val"}]
    tables = [
        evo.evaluate(game="snake", agent="random", episodes=30, **more).table for more in keys
    ]
    assert pd.concat(tables).seed.nunique() == 90


def test_the_rules_can_change(small_run):
    result = evo.evaluate(small_run.best, episodes=9, game={"size": 30, "hunger": 2})
    assert result.stats["died_hunger"].all()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Name a run folder"),
        ("agent=randum", "Did you mean random?"),
        ("agent=random net.hidden=[3]", "has no net"),
        ("RUN net.hidden=[3]", "does not fit"),
        ("RUN net.activation=tanh", "does not fit"),
        ("RUN episodes=0", "episodes=0"),
        ("RUN split=train", "split=train"),
        ("RUN pop=5", "pop is not a setting"),
        ("RUN/history.csv", "not a genome file"),
        ("RUN/checkpoint.npz", "is a checkpoint file"),
        ("RUN out=RUN/history.csv", "no table of episodes"),
        (".", "not a run folder"),
    ],
)
def test_mistakes(small_run, words, message, capsys):
    assert main([word.replace("RUN", str(small_run.path)) for word in words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("game", all_games())
def test_no_games_training_defaults_reach_an_evaluation(game, capsys):
    assert main([f"game={game}", "agent=random", "--cfg"]) == 0
    assert "episodes: 1000" in capsys.readouterr().out
