"""A champion that a run has reported stays on disk through any resume."""

from dataclasses import replace
from pathlib import Path

import pytest

import evo
from evo import run
from evo.api.keys import plan_from_python
from evo.evaluation.evaluator import Evaluator
from evo.store.checkpoint import load_checkpoint
from evo.store.policy import write_policy
from evo.store.run_folder import RunFolder
from evo.training.ending import better_champion
from evo.training.parts import Parts
from tests.support.runs import SMALL, outcome

KEYS = SMALL | {"val.every": 10}


def reported(folder):
    return {
        path.parent.name: path.read_bytes() for path in Path(folder).glob("reported/*/best.npz")
    }


def test_each_reported_champion_stays_and_a_better_one_is_named(caplog):
    beaten = 0
    for seed in range(6):
        folder = Path(f"seed{seed}")
        kept = {}
        evo.train(**KEYS, seed=seed, generations=6, out=folder)
        for before, after in ((6, 7), (7, 8)):
            kept[f"{before:06}"] = (folder / "best.npz").read_bytes()
            caplog.clear()
            longer = evo.train(resume=folder, generations=after)
        assert reported(folder) == kept
        assert outcome(longer) == outcome(evo.train(**KEYS, seed=seed, generations=8))

        files = [folder / "reported" / name / "best.npz" for name in kept]
        best = max(files, key=lambda file: evo.load(file).meta["val"]["select"])
        value = evo.load(best).meta["val"]["select"]
        if value > longer.best.meta["val"]["select"]:
            beaten += 1
            named = longer.summary["better_champion"]
            assert (folder / named["file"], named["val_select"]) == (best, value)
            assert str(best) in caplog.text
        else:
            assert "better_champion" not in longer.summary and "reported" not in caplog.text
    assert 0 < beaten < 6


def test_the_command_says_where_the_better_champion_is(capsys):
    for seed in range(6):
        done = evo.train(**KEYS, seed=seed, generations=6)
        assert run.main([f"resume={done.path}", "generations=7"]) == 0
        is_said = str(done.path / "reported/000006/best.npz") in capsys.readouterr().out
        assert is_said == ("better_champion" in done.summary)
        if is_said:
            return
    pytest.fail("No seed had a better champion before its resume.")


@pytest.mark.parametrize("damage", ["best.npz", "summary.json", None])
def test_it_stays_if_the_resume_is_interrupted(damage):
    first = evo.train(**KEYS, generations=6, out="run").best
    if damage:
        Path("run", damage).unlink()
    for _ in range(2):
        generations = evo.iterate(resume="run", generations=50)
        next(generations)
        generations.close()
    assert list(reported("run")) == ["000006"]
    assert evo.load("run/reported/000006").fingerprint == first.fingerprint


def test_a_front_stays():
    keys = KEYS | {"algo": "nsga2", "objectives": ["fruits", "-steps"]}
    evo.train(**keys, generations=3, out="run")
    files = [Path("run/front.csv"), *Path("run/members").iterdir()]
    before = {file.relative_to("run"): file.read_bytes() for file in files}
    evo.train(resume="run", generations=5)
    assert {name: ("run/reported/000003" / name).read_bytes() for name in before} == before


@pytest.mark.slow
@pytest.mark.parametrize(("sign", "stored_value"), [(1, -9.0), (-1, 9.0)])
def test_in_self_play_the_champions_meet_the_same_hall(sign, stored_value):
    keys = {"game": "othello", "net": "tuples", "pop": 20, "episodes": 4, "val.every": 2}
    done = evo.train(**keys, generations=9, **{"val.episodes": 60, "test.episodes": 2})
    good, folder = done.best, RunFolder(done.path)
    # One of the two wants the opposite of what it has learned. Its stored value says otherwise.
    earlier = evo.Policy(good.player, sign * good.genome, good.notes)
    earlier.notes["val"]["select"] = stored_value
    write_policy(earlier, folder.reported / "000005/best.npz")
    final = load_checkpoint(folder.checkpoint)
    champion = replace(final.champion, genome=-earlier.genome)
    plan = plan_from_python({"resume": done.path})
    with plan.launcher() as backend:
        parts = Parts(plan.config, final.populations[0], Evaluator(backend))
        better = better_champion(champion, parts.validator, folder)
    assert (better and better.file) == ("reported/000005/best.npz" if sign == 1 else None)
