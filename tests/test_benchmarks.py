import statistics

import evo
from experiments.benchmarks import EXPERIMENTS, print_experiment
from tests.support.runs import ROOT


def test_every_published_score_has_an_experiment():
    assert len(EXPERIMENTS) == 6
    assert all((ROOT / f"conf/experiment/{name}.yaml").exists() for name in EXPERIMENTS)


def test_a_row_has_the_median_the_worst_and_the_share_that_was_cut_off(capsys):
    keys = {"pop": 6, "generations": 1, "val.episodes": 2, "test.episodes": 30, "backend": "local"}
    keys |= {"experiment": "minatar_space_invaders", "game.max_steps": 12}
    runs = [evo.train(**keys, seed=seed, out=f"run{seed}") for seed in range(3)]
    capsys.readouterr()
    print_experiment("minatar_space_invaders", runs)
    ours, *published = (
        [cell.strip() for cell in line.split("|")[1:-1]]
        for line in capsys.readouterr().out.splitlines()
    )
    scores = [run.summary["test"]["score"] for run in runs]
    assert ours[1:4] == ["v1", f"{statistics.median(scores):.1f}", f"{min(scores):.1f}"]
    assert ours[-1] == "100.0%"  # No bullet reaches the cannon so soon.
    assert [row[1] for row in published] == ["v0", "v0", "gymnax", "v1"]
    assert {len(row) for row in published} == {len(ours)}
