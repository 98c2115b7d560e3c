"""The best run of a self-play sweep is the one that beats the others."""

import numpy as np
import pytest

import evo
from evo import export
from evo.analysis.playoff import playoff_scores
from evo.store.policy import write_policy

KEYS = {"game": "othello", "net": "tuples", "pop": 8, "episodes": 4, "generations": 3}
KEYS |= {"val.episodes": 10, "test.episodes": 2}


@pytest.mark.slow
def test_the_runs_play_each_other(capsys):
    runs = evo.sweep({"seed": range(3)}, **KEYS, out="study")
    scores = [
        np.mean(
            [
                evo.evaluate(one, opponent=str(other.path), episodes=400, split="val").score
                for other in runs
                if other is not one
            ]
        )
        for one in runs
    ]
    assert playoff_scores([one.best for one in runs]) == pytest.approx(scores, abs=0.06)
    winner = runs[np.argmax(scores)]
    policy = winner.best
    policy.notes["val"]["select"] = -1.0  # Its own hall was the hardest.
    write_policy(policy, winner.path / "best.npz")
    assert export.main(["study", "out=best.npz"]) == 0
    assert evo.load("best.npz").fingerprint == policy.fingerprint
    assert str(winner.path) in capsys.readouterr().out


@pytest.mark.slow
def test_scores_against_one_fixed_opponent_still_decide():
    runs = evo.sweep({"seed": range(3)}, **KEYS, opponent="greedy", out="study")
    best = max((one.best for one in runs), key=lambda policy: policy.meta["val"]["select"])
    assert export.main(["study", "out=best.npz"]) == 0
    assert evo.load("best.npz").fingerprint == best.fingerprint


@pytest.mark.slow
def test_the_playoff_has_the_rules_of_validation():
    runs = evo.sweep({"seed": range(2)}, **KEYS | {"val.game.noise": 1}, out="study")
    # Every move is then a random one, so both sides of a pair of seeds are mere luck.
    assert playoff_scores([one.best for one in runs]) == pytest.approx([0.5, 0.5], abs=0.07)
    assert runs[0].best.under_validation_rules().player.game.noise == 1
