"""A resume that changes the test, or a setting that a schedule could."""

import json
from pathlib import Path

import pytest

import evo
from evo import run as command
from tests.support.runs import SMALL, outcome

KEYS = SMALL | {"pop": 20, "val.every": 1}


def repeated(folder):
    assert command.main([f"{folder}/config.yaml", "out=again"]) == 0
    return outcome("again")


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"islands": 3, "migrate.every": 2},
        {"race": True},
        {"algo": "es"},
        {"schedule.algo.sigma": "0.3 * 0.9**generation"},
        {"train.game.hunger": [20, 40]},
    ],
)
def test_the_config_of_a_changed_run_repeats_it(more):
    evo.train(**KEYS | more, generations=2, out="run")
    evo.train(resume="run", generations=4, episodes=4, algo={"sigma": 0.7}, test={"game.size": 6})
    evo.train(resume="run", generations=5, algo={"sigma": 1e-5}, game={"size": 6})
    history = evo.train(resume="run", generations=6).history
    assert history["schedule.algo.sigma"].tolist()[2:] == pytest.approx([0.7, 0.7, 1e-5, 1e-5])
    assert history["schedule.episodes"].tolist() == pytest.approx([3, 3, 4, 4, 4, 4])
    assert history["schedule.game.size"].tolist() == pytest.approx([8, 8, 8, 8, 6, 6])
    assert repeated("run") == outcome("run")


def test_a_value_holds_until_another_is_given(caplog):
    evo.train(**KEYS, generations=1, out="run")
    for generations, keys in enumerate([{"episodes": 1}, {"episodes": 1}, {"episodes": 3}], 2):
        run = evo.train(resume="run", generations=generations, **keys)
    assert run.history.evaluations.tolist() == [60, 80, 100, 160]
    assert run.config["episodes"] == 3
    formula = "((3) if generation < 1 else (1)) if generation < 3 else (3)"
    assert run.config["schedule"] == {"episodes": formula}
    assert caplog.text.count("holds from generation") == 2


def test_an_edit_to_the_config_file_changes_a_setting_too():
    evo.train(**KEYS, generations=1, out="run")
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("\nepisodes: 3", "\nepisodes: 1"))
    assert evo.train(resume="run", generations=2).history.evaluations.tolist() == [60, 80]


def test_an_experiment_that_is_named_again_keeps_a_change():
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/short.yaml").write_text("episodes: 2\npop: 10\ngame: {size: 8}\n")
    words = ["--config-dir", "mine", "experiment=short", "backend=local", "test.episodes=2"]
    assert command.main([*words, "generations=1", "out=run"]) == 0
    assert command.main([*words, "generations=2", "resume=run", "episodes=1"]) == 0
    assert command.main([*words, "generations=3", "resume=run"]) == 0
    assert evo.Run("run").history.evaluations.tolist() == [20, 30, 40]
    assert repeated("run") == outcome("run")


def test_the_first_schedule_may_be_named_again_but_not_beside_another_value():
    first = {"schedule.episodes": "1 + generation"}
    evo.train(**KEYS | first, generations=1, out="run")
    with pytest.raises(evo.InputError, match="episodes was 3 and is now 5"):
        evo.train(resume="run", generations=2, episodes=5, **first)
    evo.train(resume="run", generations=2, episodes=5)
    history = evo.train(**KEYS | first, resume="run", generations=3).history
    assert history["schedule.episodes"].tolist() == [1, 5, 5]


def sphere(x):
    return -(x**2).sum()


def test_a_functions_run_takes_a_change():
    keys = {"genes": 3, "algo": "ga", "pop": 20}
    evo.maximize(sphere, **keys, generations=2, out="run")
    evo.maximize(sphere, genes=3, resume="run", generations=4, algo={"sigma": 0.01})
    formula = evo.Run("run").config["schedule"]["algo"]["sigma"]
    assert formula.endswith("if generation < 2 else (0.01)")
    evo.maximize(sphere, **keys, generations=4, schedule={"algo.sigma": formula}, out="again")
    assert outcome("run") == outcome("again")


def test_a_change_with_no_generation_left_is_refused():
    evo.train(**KEYS, generations=1, out="run")
    with pytest.raises(evo.InputError, match=r"episodes was 3 and is now 1\. No generation"):
        evo.train(resume="run", episodes=1)


def test_what_a_schedule_could_not_do_is_refused():
    before = outcome(evo.train(**KEYS, train={"game.size": [6, 8]}, generations=1, out="run").path)
    with pytest.raises(evo.InputError, match=r"game\.size was 8 and is now 6.*both set"):
        evo.train(resume="run", generations=2, game={"size": 6})
    assert outcome("run") == before


def test_a_finished_run_is_tested_again_and_keeps_its_reports():
    first = evo.train(**KEYS, steps=20_000, out="run").summary
    second = evo.train(resume="run", test={"episodes": 7}).summary
    third = evo.train(resume="run", test={"game.size": 6}).summary
    assert (third["test"]["episodes"], third["test"]["rules"]["size"]) == (7, 6)
    for key in ("limits", "stopped_by", "totals"):
        assert third[key] == first[key]
    reports = sorted(Path("run/reported").iterdir())
    kept = [json.loads((report / "test.json").read_text()) for report in reports]
    assert kept == [first["test"] | {"game": {}}, second["test"] | {"game": {}}]
    assert evo.evaluate(reports[0], episodes=20).score == first["test"]["score"]
    assert repeated("run") == outcome("run")

    written = Path("run/summary.json").stat().st_mtime_ns
    evo.train(resume="run", test={"game.size": 6})
    assert Path("run/summary.json").stat().st_mtime_ns == written


def test_a_sweep_tests_its_jobs_again_but_takes_no_other_setting_for_a_resume():
    keys = KEYS | {"generations": 1, "out": "study"}
    evo.sweep({"seed": [1, 2]}, **keys | {"test.episodes": 0})
    runs = evo.sweep({"seed": [1, 2]}, **keys)
    assert [run.summary["test"]["episodes"] for run in runs] == [20, 20]
    with pytest.raises(evo.InputError, match=r"algo\.sigma was 0\.2 and is now 0\.1"):
        evo.sweep({"seed": [1, 2]}, **keys, algo={"sigma": 0.1})
    runs = evo.sweep({"algo.sigma": [0.1, 0.2]}, **keys, seed=1)
    assert [run.path.name for run in runs] == ["algo.sigma=0.1", "seed=1"]


@pytest.mark.slow
def test_self_play_takes_a_change_and_another_test_opponent():
    keys = {"game": "othello", "net": "tuples", "pop": 8, "episodes": 4, "val.episodes": 4}
    evo.train(**keys, val={"every": 1}, test={"episodes": 2}, generations=3, out="run")
    run = evo.train(resume="run", generations=4, episodes=2, test={"opponent": "greedy"})
    assert run.summary["test"]["opponents"] == ["greedy"]
    assert repeated("run") == outcome("run")
