"""Files that earlier versions wrote. They must always open: add to them, never remake them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import evo
from evo.analysis.comparison import compare
from evo.analysis.groups import find_results
from evo.run import main

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format1"


@pytest.mark.parametrize("name", ["genome.npz", "genome.json", "run"])
def test_a_genome_plays_as_it_did(name):
    policy = evo.load(FORMAT_1 / name)
    assert policy.genome.shape == (119,)
    assert evo.evaluate(policy, episodes=50).score == policy.meta["test"]["score"] > 3


def test_a_run_folder_opens_whole():
    run = evo.Run(FORMAT_1 / "run")
    assert (run.config["pop"], len(run.history), run.summary["totals"]["generations"]) == (
        30,
        22,
        22,
    )
    assert len(run.plot().axes) == 2
    champions = [
        evo.load(path).notes["val"]["select"] for path in sorted(run.path.glob("champions/*"))
    ]
    assert len(champions) > 1
    assert (np.diff(champions) > 0).all()


@pytest.mark.parametrize("whole_folder", [True, False])
def test_a_checkpoint_resumes(whole_folder):
    shutil.copytree(
        FORMAT_1 / "run",
        "run",
        ignore=lambda _, names: [] if whole_folder else set(names) - {"checkpoint.npz"},
    )
    before = evo.Run(FORMAT_1 / "run")
    after = evo.train(resume="run", generations=25)
    assert after.history.score_mean[:22].tolist() == before.history.score_mean.tolist()
    assert len(after.history) == 25
    assert after.history.score_mean[22] > before.history.score_mean[:3].max()


def test_a_run_and_an_evaluation_are_compared():
    rows = compare(find_results([FORMAT_1])).rows
    assert [(row.of.label, row.runs) for row in rows] == [("algo=ga", 1), ("agent=random", None)]
    assert rows[0].estimate.value > rows[1].estimate.high


@pytest.mark.parametrize("algo", ["cma", "es", "map_elites", "random"])
def test_each_algorithms_checkpoint_resumes(algo):
    Path("run").mkdir()
    shutil.copy(FORMAT_1 / "checkpoints" / f"{algo}.npz", "run/checkpoint.npz")
    stored = dict(np.load("run/checkpoint.npz"))
    first, *_, last = evo.iterate(resume="run", generations=8)
    assert (last.run.config["algo"]["name"], len(last.run.history)) == (algo, 8)
    assert first.index == stored["algorithm.generation"]
    if algo in ("cma", "es"):
        spread = (first.genomes - stored["algorithm.mean"]).std()
        expected = stored["algorithm.sigma"] if algo == "cma" else last.run.config["algo"]["sigma"]
        assert spread == pytest.approx(expected, rel=0.15)
    else:
        kept = stored["algorithm.genomes" if algo == "map_elites" else "algorithm.survivors"]
        assert (kept == first.genomes[0]).all(axis=1).any()


def test_a_setting_that_is_newer_than_a_run_counts_as_it_was_in_effect():
    shutil.copytree(FORMAT_1 / "run", "run")
    assert main(["run/config.yaml", "backend=local", "seed=77", "out=today"]) == 0
    assert len(find_results([Path("run"), Path("today")]).groups) == 1
    with pytest.raises(evo.InputError, match=r"net\.bias was True"):
        evo.train(resume="run", net={"bias": False})
