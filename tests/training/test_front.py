"""Runs with objectives or behaviours, and the members that they leave."""

import dataclasses
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evo
from evo import eval as evaluate
from evo import export, plot, run
from evo.algorithms.rankers.fronts import first_front, front_volumes, hypervolume, volumes_down_to
from evo.analysis.curves import draw_comparison
from evo.analysis.groups import find_results
from evo.config.tree import to_yaml
from evo.store.checkpoint import load_checkpoint
from evo.training.plan import plan_run
from tests.support.runs import SMALL, outcome

pytestmark = pytest.mark.xdist_group("front")
PARETO = SMALL | {"algo": "nsga2", "objectives": ["fruits", "-steps"], "generations": 7}
GROWING = PARETO | {"generations": 40, "game.hunger": 20, "pop": 100}
NOVELTY = SMALL | {"algo": "novelty", "algo.behaviour": "[steps,max(fruits,turn_bias)]"}
NO_NET = {key: value for key, value in SMALL.items() if not key.startswith("net")}
RANKED = {
    "nsga2": PARETO,
    "no replay": PARETO | {"algo.replay": False, "algo.bounds": [-2, 2]},
    "novelty": NOVELTY | {"algo.fitness_weight": 0.3, "algo.archive_rate": 0.3},
    "nsga2, neat": NO_NET | {"algo": "nsga2", "net": "neat", "objectives": "[score,-links,steps]"},
    "novelty, neat": NO_NET | {"algo": "novelty", "net": "neat", "algo.add_node": 0.5},
}


@pytest.fixture(scope="module")
def pareto_run(tmp_path_factory):
    return evo.train(**PARETO, out=tmp_path_factory.mktemp("pareto") / "run")


def test_the_front_is_chosen_on_validation_and_measured_on_test(pareto_run):
    table, front = pd.read_csv(pareto_run.path / "front.csv"), pareto_run.front
    assert list(table) == ["member", "fruits", "-steps"] and len(table) > 1
    val = front[["fruits_val", "-steps_val"]].to_numpy()
    assert len(first_front(val)) == len(val)
    merits = []
    for member in table.member:
        keys = {"member": member, "episodes": pareto_run.config["test"]["episodes"]}
        tested = evo.evaluate(pareto_run, **keys)
        assert table["-steps"][member] == pytest.approx(-tested.estimate("steps").value)
        if np.ptp(tested.stats["fruits"]):
            figures = front.loc[member, ["fruits", "fruits_low", "fruits_high"]]
            assert figures.tolist() == pytest.approx(tested.estimate("fruits"))
        keys.update(episodes=pareto_run.config["val"]["episodes"], split="val")
        fruits = evo.evaluate(pareto_run, **keys).stats["fruits"]
        assert fruits.mean() == pytest.approx(val[member, 0])
        merits.append((fruits**2).mean())
    best = evo.load(pareto_run, member=np.argmax(merits))
    assert best.fingerprint == pareto_run.best.fingerprint
    assert (pareto_run.path / "front.png").exists()


@pytest.mark.parametrize("islands", [1, 2])
def test_the_hypervolume_is_that_of_the_whole_generation_against_the_saved_point(islands):
    generations = list(evo.iterate(**GROWING, islands=islands, out="run"))
    done = generations[-1].run
    reference = np.array(done.summary["front"]["reference"])
    for one in generations:
        values = np.column_stack([one.stats["fruits"].mean(1), -one.stats["steps"].mean(1)])
        assert (values[first_front(values)] > reference).all()
        assert done.history.hypervolume[one.index] == pytest.approx(hypervolume(values, reference))
        if islands > 1:
            rows = pd.read_csv("run/islands.csv").query(f"generation == {one.index}")
            volumes = [hypervolume(part, reference) for part in np.split(values, islands)]
            assert rows.hypervolume.tolist() == pytest.approx(volumes)
    assert generations[0].row["hypervolume"] < done.history.hypervolume[0]  # The point has moved.
    given = evo.train(**PARETO, front={"reference": [-1, -999], "size": 2}, stop="hypervolume > 9")
    assert (len(given.history), given.summary["front"]["reference"]) == (1, [-1, -999])
    assert len(given.front) <= 2


@pytest.mark.parametrize("objectives", [2, 3, 5])
@pytest.mark.parametrize("points", [1, 30])
def test_a_fronts_volumes_give_its_hypervolume_from_any_lower_point(objectives, points):
    rng = np.random.default_rng(0)
    values, reference = rng.integers(9, size=(points, objectives)), -rng.random(objectives)
    volumes = front_volumes(values[first_front(values)].astype(float))
    assert volumes_down_to(reference, volumes) == pytest.approx(hypervolume(values, reference))


def test_a_resume_moves_the_point_as_one_run_does_unless_no_volumes_were_saved():
    whole = evo.train(**GROWING)
    begun = evo.train(**GROWING | {"generations": 2}, out="new")
    column, point = begun.history.hypervolume.tolist(), begun.summary["front"]["reference"]
    path = shutil.copytree("new", Path("old")) / "checkpoint.npz"
    dataclasses.replace(load_checkpoint(path), front_volumes=np.zeros(0)).save(path)
    new, old = (evo.train(resume=name, generations=40) for name in ("new", "old"))
    assert outcome(new) == outcome(whole)
    assert old.summary["front"]["reference"] == point != new.summary["front"]["reference"]
    assert old.history.hypervolume[:2].tolist() == column
    Path("new/config.yaml").write_text(to_yaml(new.config | {"seed": 5}))
    with pytest.raises(evo.InputError, match="do not compare"):
        draw_comparison(find_results([Path("old"), Path("new")]), ["hypervolume"], "generation")


def test_runs_are_plotted_from_one_reference_point():
    runs = [evo.train(**PARETO, seed=seed, out=f"study/{seed}") for seed in (1, 2)]
    lowest = np.min([one.summary["front"]["reference"] for one in runs], axis=0).tolist()
    fixed = [evo.train(**PARETO, seed=seed, front={"reference": lowest}) for seed in (1, 2)]
    figure = draw_comparison(find_results([Path("study")]), ["hypervolume"], "generation")
    expected = np.mean([one.history.hypervolume for one in fixed], axis=0)
    assert figure.axes[0].lines[0].get_ydata() == pytest.approx(expected)
    assert np.mean([one.history.hypervolume for one in runs], axis=0) != pytest.approx(expected)


@pytest.mark.parametrize("islands", [1, 2])
@pytest.mark.parametrize("case", RANKED)
def test_a_resume_gives_the_same_bytes(case, islands):
    keys = RANKED[case] | {"islands": islands, "migrate.every": 2}
    whole = evo.train(**keys | {"generations": 7, "workers": 1})
    evo.train(**keys | {"generations": 3}, out="broken")
    resumed = evo.train(**keys | {"generations": 7}, resume="broken")
    assert outcome(resumed) == outcome(whole)
    assert resumed.summary.get("front") == whole.summary.get("front")
    members = {path.stem for path in resumed.path.glob("members/*")}
    assert members == set(map(str, range(0 if whole.front is None else len(whole.front))))


def test_an_objective_that_is_no_mean_over_episodes_gets_no_interval():
    keys = RANKED["nsga2, neat"] | {"objectives": "[steps,-links,steps*turn_bias]"}
    front = evo.train(**keys, generations=3).front
    assert front["steps_low"].notna().any() and front["steps*turn_bias"].notna().all()
    assert front[["-links_low", "steps*turn_bias_low"]].isna().all(axis=None)


def test_each_way_to_ask_for_neats_operators_gives_one_config():
    keys = {"objectives": "[score,-links]", "algo.max_nodes": 3}
    ways = [{"algo": "nsga2", "net": "neat"}, {"algo": "nsga2_neat"}]
    first, *others = (plan_run(keys | way).config.to_tree() for way in ways)
    assert others == [first] and first["net"]["max_nodes"] == 3
    maze = plan_run({"experiment": "maze_novelty", "net": "neat"}).config.algorithm_settings
    assert (maze["behaviour"], maze["sigma"], maze["init_sigma"]) == (("x", "y"), 0.5, 2.0)


def test_links_counts_each_members_enabled_links():
    done = evo.train(**RANKED["nsga2, neat"], generations=6, **{"algo.delete_link": 0.5})
    for member, links in enumerate(done.front["-links"]):
        policy = evo.load(done, member=member)
        assert len(policy.player.net.diagram_of(policy.genome).links) == -links
    again = evo.train(**RANKED["nsga2, neat"], generations=1, init=done, member=0)
    assert again.config["algo"]["name"] == "nsga2_neat"


def test_a_member_is_evaluated_exported_and_started_from(pareto_run, capsys):
    path, last = str(pareto_run.path), len(pareto_run.front) - 1
    genome = evo.load(path, member=last).genome
    assert export.main([path, f"member={last}", "out=one.json"]) == 0
    assert (evo.load("one.json").genome == genome).all()
    assert (next(evo.iterate(**SMALL, init=path, member=last)).genomes[0] == genome).all()
    assert evaluate.main([path, "-m", f"member=0,{last}", "episodes=3", "out=both"]) == 0
    assert evaluate.main([path, f"member={last + 1}"]) == 2
    assert f"goes from 0 to {last}" in capsys.readouterr().err
    assert export.main([path, f"out={path}/members/0.npz"]) == 2


@pytest.mark.parametrize("islands", [1, 2])
def test_a_member_of_an_archive_is_the_elite_in_its_row(islands):
    done = evo.train(**SMALL, algo="map_elites", generations=3, islands=islands)
    table = pd.read_csv(done.path / "archive.csv")
    assert list(table)[:5] == ["member", "turn_bias", "steps", "fitness", "trials"]
    assert not table.duplicated(["turn_bias_cell", "steps_cell"]).any()
    arrays = np.load(done.path / "checkpoint.npz")
    genomes, places = (
        np.vstack([arrays[name] for name in sorted(arrays) if name.endswith(f"algorithm.{key}")])
        for key in ("genomes", "places")
    )
    for row in table.itertuples():
        is_it = (genomes == evo.load(done, member=row.member).genome).all(axis=1)
        assert np.isclose(places[is_it], [row.turn_bias, row.steps]).all(axis=1).any()


@pytest.mark.slow
def test_a_released_archive_has_members_and_a_plain_run_has_none(small_run):
    folder = Path(__file__).parents[1] / "fixtures/format1"
    (checkpoint,) = [path for path in folder.rglob("*.npz") if "map_elites" in str(path)][:1]
    Path("old").mkdir()
    shutil.copy(checkpoint, "old/checkpoint.npz")
    assert evo.load(evo.train(resume="old"), member=0).notes["member"] == 0
    with pytest.raises(evo.InputError, match="has no members"):
        evo.load(small_run, member=0)


def test_fronts_are_overlaid_with_other_runs_champions(pareto_run, small_run):
    other = evo.train(**PARETO | {"seed": 5, "objectives": "[-steps,fruits,left_turns]"})
    paths = [pareto_run.path, other.path, small_run.path]
    figure = draw_comparison(find_results(paths), ["front"], "generation")
    assert [axes.get_xlabel() for axes in figure.axes if axes.get_ylabel() == "left_turns"]
    (panel,) = [axes for axes in figure.axes if axes.get_ylabel() != "left_turns"]
    drawn = [np.sort(line.get_xydata(), axis=1).tolist() for line in panel.lines]
    for done in (pareto_run, other):
        assert done.front[["-steps", "fruits"]].to_numpy().tolist() in drawn
    stats = small_run.summary["test"]["stats"]
    assert [[-stats["steps"], stats["fruits"]]] in drawn
    assert plot.main([str(small_run.path), "metric=front", "out=none.png"]) == 2


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"objectives": "[fruit,-steps]"}, "Did you mean fruits"),
        ({"objectives": "[fruits,2*3]"}, "is a constant"),
        ({"objectives": "[fruits,fruits]"}, "twice"),
        ({"objectives": "[fruits]"}, "needs 2 to 5 objectives"),
        ({"objectives": "[fruits,-links]"}, "net=neat"),
        ({"objectives": "[fruits,log(won)]"}, r"log\(won\) gave -inf"),
        ({"algo": "neat"}, "algo=nsga2, with net=neat"),
        ({"algo": "ga"}, "takes no objectives"),
        ({"front.reference": [0]}, "for each of the 2"),
        ({"member": 1}, "init=RUN"),
        ({"algo": "novelty", "objectives": [], "algo.behaviour": "[stepz]"}, "Did you mean steps"),
        ({"algo": "novelty", "objectives": [], "algo.behaviour": "[f.py:g]"}, "stats and formulas"),
    ],
)
def test_mistakes_are_named(keys, words):
    with pytest.raises(evo.InputError, match=words):
        evo.train(**PARETO | keys)


def test_an_objective_that_never_varies_is_named_once(caplog):
    evo.train(**PARETO | {"objectives": "[steps,won]"})
    assert caplog.text.count("has been the same") == 1 and "objective won " in caplog.text


def test_a_function_as_an_objective_runs_only_when_it_is_named_again(capsys):
    Path("mine.py").write_text("def calm(stats):\n    return -stats['left_turns']\n")
    objectives = "objectives=[min(fruits,3),mine.py:calm]"
    words = ["algo=nsga2", "game.size=6", "pop=8", "backend=local", "test.episodes=0"]
    assert run.main([*words, objectives, "generations=2", "out=run"]) == 0
    table = pd.read_csv(io.StringIO(Path("run/front.csv").read_text()))
    assert list(table) == ["member", "min(fruits,3)", "mine.py:calm"]
    assert run.main(["resume=run", "generations=3"]) == 2
    assert "objectives='[min(fruits,3),mine.py:calm]'" in capsys.readouterr().err
    assert run.main(["resume=run", objectives, "generations=3"]) == 0
    assert run.main(["resume=run", objectives.replace("3", "4"), "generations=4"]) == 2
    Path("mine.py").write_text("def calm(stats):\n    return stats['left_turns']\n")
    with pytest.raises(evo.InputError, match="has been edited"):
        evo.train(resume="run", objectives=objectives.partition("=")[2], generations=4)


def test_a_files_settings_reach_neats_operators_and_its_typos_are_refused():
    text = "net: neat\nobjectives: [fruits, -links]\nalgo: {name: nsga2, max_nodes: 4, sigma: 0.2}"
    Path("mine.yaml").write_text(text)
    settings = plan_run({}, Path("mine.yaml")).config.algorithm_settings
    assert (settings["max_nodes"], settings["sigma"], settings["init_sigma"]) == (4, 0.2, 2)
    Path("mine.yaml").write_text(text.replace("sigma", "sigmaa"))
    with pytest.raises(evo.InputError, match="sigmaa is not a setting"):
        plan_run({}, Path("mine.yaml"))


def test_nan_in_a_test_episode_costs_only_its_cells(caplog):
    def fragile(stats):
        return np.where(stats["score"].shape[1] == SMALL["test.episodes"], np.nan, stats["steps"])

    done = evo.train(**PARETO | {"objectives": ["fruits", fragile]})
    table = pd.read_csv(done.path / "front.csv")
    assert table.isna().all().tolist() == [False, False, True]
    assert "NaN or infinite in a test episode" in caplog.text
    assert evo.load(done, member=0).meta["test"]["score"] == table.fruits[0]
