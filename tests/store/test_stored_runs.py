"""Runs of every kind from earlier releases, as `tests/support/stored_runs.py` stored them."""

import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evo
from evo import eval as evaluate
from evo import run
from evo.analysis.ancestry import descent_of
from evo.analysis.groups import find_results
from evo.plugins.allowed import AllowedCode
from evo.store.checkpoint import load_checkpoint
from evo.store.migrate import _FORMER_TUNING, migrated_command, migrated_config
from evo.store.saved_run import SavedRun
from evo.training.plan import plan_run
from tests.support.runs import ROOT
from tests.support.stored_runs import EVALUATIONS, OWN_CODE, OWN_FILE, RUNS, SWEEP, words_of

FIRST, RELEASE = "5ad7ad0", "5ea7b5c"
QUICK = {(FIRST, "es"), (RELEASE, "islands"), (RELEASE, "running_scale")}


def archive_of(commit):
    return tarfile.open(ROOT / f"tests/fixtures/stored/{commit}.tar.xz")


def stored(kinds):
    """Parametrize a test by each commit, and each of these kinds that it has stored."""
    cases = []
    for commit in (FIRST, RELEASE):
        with archive_of(commit) as archive:
            names = archive.getnames()
        for kind in kinds:
            marks = () if (commit, kind) in QUICK else pytest.mark.slow
            if kind in names or commit == RELEASE:
                cases.append(pytest.param(commit, kind, marks=marks))
    return pytest.mark.parametrize(("commit", "kind"), cases)


def unpack(commit):
    with archive_of(commit) as archive:
        archive.extractall(filter="data")
    Path("walk.py").write_text(OWN_FILE.read_text())


def contents(folder):
    paths = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


@stored(RUNS)
def test_a_run_opens_repeats_its_test_and_resumes(commit, kind):
    unpack(commit)
    code = dict(word.split("=") for word in OWN_CODE.split()) if kind == "own_code" else {}
    game = {"game": code["game"]} if code else {}
    before, old = contents(kind), evo.Run(kind)
    history, test = old.history, old.summary["test"]
    assert len(history) == len(evo.load_history(kind)) == old.config["generations"] == 3
    assert "tensorboard" not in old.config
    assert (old.front is not None) == bool(old.config["objectives"])
    assert (old.islands is not None) == (old.config["islands"] > 1)
    for path in Path(kind).glob("*/*.npz"):
        assert evo.load(path, **game).player.genes == evo.load(kind, **game).player.genes
    again = evo.evaluate(kind, **game, episodes=test["episodes"]).to_tree()
    assert again["stats"] == test["stats"]
    assert again["rules"] | {"source-hash": ""} == test["rules"] | {"source-hash": ""}
    plan_run({"resume": kind, **code})
    assert contents(kind) == before

    config = old.config
    resumed = evo.train(resume=kind, generations=5, **code)
    assert len(resumed.history) == 5
    pd.testing.assert_series_equal(resumed.history.score_mean[:3], history.score_mean)
    if "families" in resumed.history:  # Its ancestry begins with the resume.
        assert descent_of(SavedRun(Path(kind))).shares.index.tolist() == [3, 4]
    changed = {key for key, value in resumed.config.items() if config.get(key) != value}
    assert changed <= {"generations", *(("game", "sources") if code else ())}


@stored(["sweep"])
def test_a_sweep_goes_on_by_its_first_command(commit, kind):
    unpack(commit)
    assert run.main(["-m", *words_of(f"{SWEEP} seed=0,1,2 generations=4"), f"out={kind}"]) == 0
    (group,) = find_results([Path(kind)]).groups
    assert [len(one.history) for one in group.runs] == [4, 4, 4]
    assert (Path(kind) / "seed=0/reported/000003/best.npz").exists()

    assert run.main(["-m", *words_of(f"{SWEEP} seed=0,1,2,3 generations=4"), f"out={kind}"]) == 0
    (group,) = find_results([Path(kind)]).groups  # Although every checkpoint is now today's.
    assert len(group.runs) == 4


@pytest.mark.parametrize("first", ["experiment=snake_classic", "game.seed_bits=32"])
def test_a_sweep_of_today_lends_no_settings_to_another_command(first, capsys):
    game = "game=gym" if "seed_bits" in first else "game=snake"
    words = ["-m", game, "pop=4", "generations=1", "test.episodes=0", "backend=local", "out=sweep"]
    assert run.main([*words, first, "val.episodes=1", "seed=1,2"]) == 0
    assert run.main([*words, "val.episodes=1", "seed=1,2,3"]) == 2
    assert "seed=1" in capsys.readouterr().err and not Path("sweep/seed=3").exists()


@stored(EVALUATIONS)
def test_an_evaluation_opens_and_repeats(commit, kind):
    unpack(commit)
    (reference,) = find_results([Path(kind)]).references
    words = EVALUATIONS[kind].replace("@2", "@2-exact").replace("=gym", "=gym game.seed_bits=32")
    scores = pd.read_csv(f"{kind}/episodes.csv").score
    assert evaluate.main([*words.split(), f"out={kind}"]) == 0  # It refuses another's folder.
    assert pd.read_csv(f"{kind}/episodes.csv").score.tolist() == scores.tolist()
    assert reference.outcome["score"] == pytest.approx(scores.mean())


@stored(["imitation"])
def test_a_taught_net_repeats_its_test(commit, kind):
    unpack(commit)
    policy = evo.load(kind)
    assert evo.evaluate(policy, episodes=6).to_tree()["stats"] == policy.notes["test"]["stats"]


@stored(["tensorboard", "gym", "deeper_opponent"])
def test_a_config_starts_a_run_of_the_same_group(commit, kind):
    unpack(commit)
    assert run.main([f"{kind}/config.yaml", "seed=1", "out=again"]) == 0
    assert len(find_results([Path(kind), Path("again")]).groups) == 1
    assert Path("again/tensorboard").exists() == (kind == "tensorboard")


@pytest.mark.slow
def test_a_net_as_opponent_keeps_its_search_at_another_depth():
    unpack(RELEASE)
    exact = evo.evaluate("deeper_opponent", episodes=20)
    extended = evo.evaluate("deeper_opponent", episodes=20, opponent="opponent@2")
    assert exact.stats["steps"].tolist() != extended.stats["steps"].tolist()
    met = [one.to_tree()["opponents_met"] for one in (exact, extended)]
    assert met == [["training"], ["another depth"]]
    with pytest.raises(evo.InputError, match=r"opponent was .*@2-exact"):
        evo.train(resume="deeper_opponent", opponent="opponent@2", generations=4)

    Path("sweep2").mkdir()
    Path("deeper_opponent").rename("sweep2/seed=0")
    words = words_of(f"{RUNS['deeper_opponent']} seed=0,1 generations=4")
    assert run.main(["-m", *words, "out=sweep2"]) == 0
    assert evo.Run("sweep2/seed=1").config["opponent"] == ["opponent@2-exact"]


def test_only_opponents_that_are_saved_nets_at_a_depth_are_renamed():
    names = ["heuristic@2", "runs/a", "runs/a@2"]
    config = plan_run({"game": "othello"}).config.to_tree() | {"opponent": names}
    assert migrated_config(config) == config
    renamed = migrated_config(config | {"tensorboard": False})["opponent"]
    assert renamed == ["heuristic@2", "runs/a", "runs/a@2-exact"]


def test_the_key_tensorboard_names_its_successor():
    with pytest.raises(evo.InputError, match=r"Did you mean log=\[tensorboard\]"):
        plan_run({"tensorboard": True})
    with pytest.raises(evo.InputError, match="tensorboard=ture"):
        migrated_config({"tensorboard": "ture"})


@pytest.mark.parametrize("algorithm", [evo.GeneticAlgorithm, evo.RandomSearch])
def test_an_algorithm_can_gain_a_key_of_its_state(algorithm, monkeypatch):
    unpack(FIRST)
    initial_state = algorithm.initial_state
    monkeypatch.setattr(algorithm, "initial_state", lambda self: initial_state(self) | {"new": 7.0})
    evo.train(resume=algorithm.name, generations=4)
    state = load_checkpoint(Path(algorithm.name, "checkpoint.npz")).populations[0].state
    assert (state["generation"], state["new"]) == (4, 7)


@pytest.mark.parametrize("kind", ["es", "ars"])
@pytest.mark.parametrize("most_whole", [0, 10**6])
def test_a_generation_from_a_table_of_noise_opens_and_resumes(kind, most_whole, monkeypatch):
    """5ea7b5c stored these as it did large generations, and wrote their genomes to KIND.npy."""
    monkeypatch.setattr("evo.store.checkpoint._MOST_GENES_WHOLE", most_whole)
    unpack("table_of_noise")
    path, expected = Path(kind, "checkpoint.npz"), np.load(f"{kind}.npy")
    for _ in range(2):  # A resume saves it again before it has played a generation.
        stored = load_checkpoint(path)
        (population,) = stored.populations
        statistics = np.tile(population.statistics, (len(expected), 1))
        assert (np.hstack([stored.genomes[:], statistics]) == expected).all()
        stored.save(path)
    assert len(evo.train(resume=kind, generations=5).history) == 5


def test_runs_that_differed_in_a_key_that_is_gone_stay_apart():
    unpack(RELEASE)
    groups = find_results([Path("es"), Path("noise_table")]).groups
    assert sorted(group.keys.get("algo.noise", "") for group in groups) == ["", "table"]


@pytest.mark.parametrize(("game", "algo"), _FORMER_TUNING)
def test_a_command_goes_on_with_the_defaults_that_its_stored_run_had(game, algo):
    keys = {"game": game, "algo": algo}
    then = plan_run(keys | _FORMER_TUNING[game, algo]).config.to_tree()
    now = plan_run(keys).config.to_tree()
    assert now != then
    assert plan_run(migrated_command(keys, now, [then], AllowedCode())).config.to_tree() == then
    assert migrated_command(keys, now, [now], AllowedCode()) == keys
