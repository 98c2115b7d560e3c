"""A schedule that goes out of bounds is refused early, or else costs the run nothing."""

from pathlib import Path

import pytest

import evo
from evo import run
from evo.config import schedule
from tests.support.runs import SMALL, outcome

FALLING = {"schedule.algo.sigma": "0.2-0.05*generation"}
CORRECTED = {"schedule.algo.sigma": "max(0.2-0.05*generation, 0.01)"}
DUEL = {"game": "othello", "opponent": "[random,greedy]", "episodes": 4, "generations": 9}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (FALLING | {"steps": 10**6}, "in generation 5: algo.sigma=-0.0"),
        (FALLING | {"minutes": 1}, "in generation 5"),
        (FALLING | {"stop": "score_val > 9"}, "in generation 5"),
        (DUEL | {"schedule.episodes": "4 + generation"}, "generation 1: episodes=5 must be even"),
        (DUEL | {"schedule.episodes": "2"}, "too few to meet 2 opponents"),
        ({"race": True, "schedule.episodes": "max(5 - generation, 1)"}, "nothing to share out"),
        (
            {"observer": "grid", "schedule.game.size": "(10 if generation == 7 else 20)"},
            "does not fit",
        ),
    ],
)
def test_a_value_that_the_setting_could_not_have_is_refused_before_the_run(keys, words):
    with pytest.raises(evo.InputError, match=words):
        evo.train(**keys, out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize("keys", [FALLING, {"schedule.algo.sigma": "0.2 - steps / 8000"}])
def test_a_run_that_meets_such_a_value_is_tested_and_takes_a_correction(keys, monkeypatch):
    with monkeypatch.context() as short_sighted:
        short_sighted.setattr(schedule, "_OPEN_END", 1)
        with pytest.raises(evo.InputError, match="corrected formula"):
            evo.train(**SMALL, **keys, steps=10**5, out="run")
    ended = evo.Run("run")
    done = len(ended.history)
    assert (ended.summary["stopped_by"], ended.summary["test"]["episodes"]) == ("schedule", 20)

    evo.train(resume="run", **CORRECTED, generations=done + 2)
    resumed = evo.train(resume="run", **CORRECTED, generations=done + 4)
    assert resumed.history["schedule.algo.sigma"].tolist()[-1] == 0.01
    assert run.main(["run/config.yaml", "out=again"]) == 0
    assert outcome("again")[1] == outcome("run")[1]


def test_a_schedule_that_can_go_on_cannot_change():
    evo.train(**SMALL, **CORRECTED, generations=2, out="run")
    with pytest.raises(evo.InputError, match=r"schedule\.algo\.sigma was"):
        evo.train(resume="run", generations=3, schedule={"algo.sigma": "0.3"})
