import shutil
from pathlib import Path

import numpy as np
import pytest

import evo
from evo.analysis.bands import band
from evo.analysis.comparison import compare
from evo.analysis.groups import find_results
from tests.support.fake_runs import fake_runs

LOW, HIGH = [1, 2, 3, 4, 5, 6], [11, 12, 13, 14, 15, 99]


def compared(baseline=None):
    return compare(find_results([Path("study")]), baseline)


def verdicts(baseline=None):
    return {row.of.label: row.verdict for row in compared(baseline).rows}


def test_groups_are_compared_over_runs(small_run):
    fake_runs(small_run, LOW, fitness="squared")
    fake_runs(small_run, HIGH, fitness="max(fruits,1)")
    fake_runs(small_run, [2, 3, 4, 5, 6, 1.5], fitness="score")
    assert verdicts("squared") == {
        "max(fruits,1)": "better",
        "score": "no clear difference",
        "squared": "baseline",
    }
    assert verdicts("fitness=max(fruits,1)")["score"] == "worse"
    best = compared("squared").rows[0]
    assert (best.runs, best.estimate.value, best.chance) == (6, 13.5, 1)
    with pytest.raises(evo.InputError, match="Did you mean squared"):
        compared("sqared")


def test_too_few_runs_and_unfinished_runs_are_said_so(small_run):
    fake_runs(small_run, LOW, pop=20)
    fake_runs(small_run, [50, 51, 52, 53, None], pop=100)
    fake_runs(small_run, [None], pop=300)
    assert verdicts() == {"20": "baseline", "100": "too few runs to tell", "300": "not finished"}
    assert "not finished (2)" in " ".join(compared().notes)


def test_different_test_rules_are_said_so(small_run):
    fake_runs(small_run, LOW, **{"game.hunger": 50})
    fake_runs(small_run, HIGH, **{"game.hunger": 400})
    assert verdicts()["400"] == "tested under other rules"
    assert "different rules (game.hunger)" in " ".join(compared().notes)
    shutil.rmtree("study")
    fake_runs(small_run, LOW, **{"game.hunger": 50, "test.game.hunger": 9})
    fake_runs(small_run, HIGH, **{"game.hunger": 400, "test.game.hunger": 9})
    assert verdicts()["400"] == "better"


def test_labels_hold_only_what_differs(small_run):
    fake_runs(small_run, [1], algo="random", backend="ray")
    fake_runs(small_run, [1], **{"algo.sigma": 0.1})
    fake_runs(small_run, [1], **{"algo.sigma": 0.3})
    assert list(verdicts("random")) == [
        "algo=ga, algo.sigma=0.1",
        "algo=ga, algo.sigma=0.3",
        "algo=random",
    ]
    with pytest.raises(evo.InputError, match="several groups"):
        compared("ga")


def test_timed_runs_that_reached_different_generations_are_one_group(small_run):
    for seed, path in enumerate(fake_runs(small_run, [1, 2])):
        config, summary = path / "config.yaml", path / "summary.json"
        config.write_text(config.read_text().replace("generations: 8", f"generations: {seed + 5}"))
        summary.write_text(summary.read_text().replace('8, "minutes": null', 'null, "minutes": 1'))
    assert [row.runs for row in compared().rows] == [2]


def test_a_copy_of_a_run_does_not_count_twice(small_run, caplog):
    fake_runs(small_run, [1, 2])
    fake_runs(small_run, [1])
    assert compared().rows[0].runs == 2
    assert "left out" in caplog.text


def test_an_evaluated_agent_can_be_the_baseline(small_run):
    fake_runs(small_run, HIGH[:5])
    evo.evaluate(agent="random", game={"size": 8}, episodes=20, out="study/floor")
    assert verdicts("random") == {"algo=ga": "better", "agent=random": "baseline"}


def test_a_curve_goes_only_as_far_as_each_run(small_run):
    for path, values in zip(
        fake_runs(small_run, [None, None]), ([0, 2, 4, 6], [10, 12]), strict=True
    ):
        rows = "".join(f"{n},{n},{n},{value}\n" for n, value in enumerate(values))
        (path / "history.csv").write_text("generation,steps,seconds,score_mean\n" + rows)
    curve = band(find_results([Path("study")]).groups[0], "steps", "score_mean")
    assert (curve.centre.tolist(), curve.whole.tolist()) == (
        [5, 7, 4, 6],
        [True, True, False, False],
    )
    np.testing.assert_allclose(curve.high, [68.531, 70.531, np.nan, np.nan], atol=1e-3)
    shutil.copy(small_run.path / "summary.json", path)  # The short run is now finished.
    assert band(find_results([Path("study")]).groups[0], "steps", "score_mean").x.tolist() == [0, 1]


def test_load_history_is_one_tidy_table(small_run):
    fake_runs(small_run, [1, 2], **{"net.hidden": [3]})
    table = evo.load_history(["study", small_run])
    assert list(table)[:5] == ["run", "group", "seed", "net.hidden", "generation"]
    assert table.groupby("net.hidden").size().to_dict() == {"[3]": 16, "[10,10,10,10]": 8}


def test_evaluated_agents_are_compared_on_their_paired_episodes():
    for name in ("astar", "greedy", "random"):
        evo.evaluate(agent=name, episodes=40, out=f"study/{name}")
    assert list(verdicts("greedy").values()) == ["better", "baseline", "worse"]


def test_a_verdict_that_the_runs_could_never_reach_is_too_few_runs(small_run):
    fake_runs(small_run, LOW[:5], pop=2)
    for pop in range(3, 11):
        fake_runs(small_run, HIGH[:5], pop=pop)
    assert set(verdicts().values()) == {"baseline", "too few runs to tell"}


@pytest.mark.parametrize(("rival", "noise"), [("greedy", 0), ("random", 0.1)])
def test_an_evaluated_agent_has_the_interval_of_its_evaluation(rival, noise):
    game = {"name": "othello", "noise": noise}
    result = evo.evaluate(game=game, agent="heuristic", opponent=rival, episodes=20, out="study")
    (row,) = compare(find_results([Path("study")])).rows
    assert row.estimate == result.estimate()
