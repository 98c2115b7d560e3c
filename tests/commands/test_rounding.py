"""No number that was rounded for display is computed with."""

import base64
import gzip
import json
import re

import numpy as np
import pytest

import evo
from evo.api.keys import plan_from_python
from evo.config.arguments import expand
from evo.exports.replay_page import replay_element
from evo.rollout.episode import Episode

SCALED = {"game": "gym", "observer.scale": True, "pop": 4, "val.episodes": 1, "test.episodes": 1}


def test_a_stop_sees_every_digit_of_the_history():
    def third(stats):
        return np.full(stats["score"].shape, 1 / 3)

    keys = {"game.size": 8, "pop": 4, "episodes": 1, "val.episodes": 1, "test.episodes": 1}
    run = evo.train(**keys, fitness=third, stop="fitness_best >= 1/3", generations=3)
    assert (run.summary["stopped_by"], len(run.history)) == ("stop", 1)


def test_tuned_constants_are_those_that_play():
    player = plan_from_python({"game": "2048", "agent": "expectimax"}).config.player
    policy = evo.Policy(player, np.float32(np.random.default_rng(0).normal(size=player.genes)))
    assert list(policy.meta["tuned"].values()) == player.params(policy.genome).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("range(1e-13,4e-13,1e-13)", [1e-13, 2e-13, 3e-13]),
        ("range(-0.3,0.25,0.1)", [-0.3, -0.2, -0.1, 0, 0.1, 0.2]),
    ],
)
def test_a_range_has_the_numbers_that_were_meant(text, expected):
    assert [float(value) for value in expand("algo.sigma", text, [])][: len(expected)] == expected


def test_a_replay_marks_the_best_move_by_exact_values(small_run):
    policy = small_run.best
    element, _ = replay_element(policy, 7, 2)
    packed = base64.b64decode(re.search('recording="(.*?)"', element)[1])
    shown = json.loads(gzip.decompress(packed))["positions"][0]["values"]
    assert shown == Episode(policy.player, policy.genome, 7).values().tolist()


def test_a_sweep_goes_on_with_the_scale_that_its_runs_have_stored():
    measured = plan_from_python(SCALED).config.player.observer.settings
    stored = {
        f"observer.{key}": [one * 1.00001 for one in measured[key]] for key in ("mean", "std")
    }
    evo.sweep({"seed": [0, 1]}, **SCALED, **stored, generations=1, out="study")
    runs = evo.sweep({"seed": [0, 1, 2]}, **SCALED, generations=2, out="study")
    assert [run.config["observer"]["mean"] for run in runs] == [stored["observer.mean"]] * 3
    assert [len(run.history) for run in runs] == [2] * 3
