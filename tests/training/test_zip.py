"""`zip` takes the values of swept keys in step."""

import pytest

import evo
from evo.config.arguments import parse
from evo.config.compose import Composer
from evo.config.grid import combinations
from evo.sweeps.evaluations import plan_evaluations
from evo.sweeps.runs import plan_sweep
from games.core.errors import InputError
from tests.support.runs import SMALL


def jobs_of(words):
    return [" ".join(job.values()) for job in combinations(parse(words.split()).sweep())]


@pytest.mark.parametrize("pair", ["[algo,pop]", "[POP,algo.name]", "algo,pop", "[[algo,pop]]"])
def test_zipped_keys_change_together(pair):
    jobs = jobs_of(f"algo=ga,es seed=1,2 pop=8,4 zip={pair}")
    assert jobs == ["ga 1 8", "ga 2 8", "es 1 4", "es 2 4"]


def test_there_may_be_several_groups_or_none():
    assert jobs_of("a=1,2 b=3,4 c=5,5 d=7,8 zip=[[a,b],[c,d]]") == [
        *("1 3 5 7", "1 3 5 8", "2 4 5 7", "2 4 5 8")
    ]
    assert len(jobs_of("a=1,2 b=3,4 zip=null")) == len(jobs_of("a=1,2 b=3,4 zip=[]")) == 4
    assert len(jobs_of("a=range(200) b=range(200) zip=[a,b]")) == 200


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("algo=ga,es pop=2,4,6 zip=[algo,pop]", "algo has 2, pop has 3"),
        ("algo=ga,es pop=2 zip=[algo,pop]", "pop is not swept.*These are: algo"),
        ("algo=ga,es zip=[algo,pops]", "pops is not swept"),
        ("algo=ga,es zip=algo", "two keys or more"),
        ("algo=ga,es zip=[algo,algo]", "algo twice"),
    ],
)
def test_mistakes_are_named(words, message):
    with pytest.raises(InputError, match=message):
        jobs_of(words)


def test_a_single_run_refuses_it():
    with pytest.raises(InputError, match="Add -m"):
        evo.train(zip=["algo", "pop"])


def test_an_experiment_may_zip_and_be_zipped(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/one.yaml").write_text("episodes: 1\n")
    (tmp_path / "experiment/two.yaml").write_text("episodes: 2\n")
    (tmp_path / "experiment/paired.yaml").write_text(
        "hydra: {sweeper: {params: {algo: 'ga,es', pop: '8,4', zip: [algo, pop]}}}\n"
    )

    def names(*words):
        grid = parse([*words, f"out={tmp_path / 'out'}"]).sweep()
        return [job.folder.name for job in plan_sweep(grid, None, Composer([tmp_path]))[1]]

    assert names("experiment=paired") == ["algo=ga,pop=8", "algo=es,pop=4"]
    assert len(names("experiment=paired", "zip=null")) == 4
    zipped = names("experiment=one,two", "pop=8,4", "zip=[experiment,pop]")
    assert zipped == ["experiment=one,pop=8", "experiment=two,pop=4"]


def test_a_sweep_of_evaluations_takes_it(tmp_path):
    words = ["agent=random", "game.size=6,8", "episodes=2,3", "zip=[game.size,episodes]"]
    _, jobs = plan_evaluations([], parse([*words, f"out={tmp_path}"]).sweep(), Composer())
    assert [job.player.game.size for job in jobs] == [6, 8]


def test_python_pairs_algorithms_with_populations_at_equal_cost(tmp_path):
    over = {"algo": ["ga", "es"], "pop": [20, 10]}
    runs = evo.sweep(over, **SMALL, zip=["algo", "pop"], evaluations=120, out=tmp_path)
    assert [run.history.evaluations.tolist() for run in runs] == [[60, 120], [30, 60, 90, 120]]
