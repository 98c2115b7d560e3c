"""Environments get seeds that fit a C int, and stored runs keep the episodes that they had."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evo
import games
from evo import eval as evaluate
from evo import export, tournament
from evo.rollout.seeds import held_out_seeds
from evo.training.plan import plan_run
from tests.support.environments import Scripted, game_of
from tests.support.runs import ROOT
from tests.support.zoo import Turns, zoo_of

TINY = {"pop": 6, "episodes": 2, "val.episodes": 4, "test.episodes": 6, "generations": 2}
STORED = ROOT / "tests/fixtures/environments"
"""Runs of TINY, made by release 0.1."""


@pytest.mark.parametrize(("adapter", "base"), [(game_of, Scripted), (zoo_of, Turns)])
def test_every_seed_fits_an_int_and_the_splits_are_disjoint(adapter, base):
    class Engine(base):
        metadata = {"render_modes": ["rgb_array"]}

        def reset(self, seed=None, options=None):
            with Path("seeds").open("a") as file:
                print(np.int32(seed), file=file)
            return super().reset(seed=seed)

        def render(self):
            return np.zeros((8, 8, 3), np.uint8)

    def seeds_of(work):
        Path("seeds").write_text("")
        work()
        return {int(seed) for seed in Path("seeds").read_text().split() if int(seed) >= 100}

    game = adapter(Engine)
    two = {"game.cooperative": False} if base is Turns else {}
    in_run = seeds_of(lambda: evo.train(**TINY, game=game, **two, out="run"))
    val, test = set(range(2**30, 2**30 + 4)), set(range(3 * 2**29, 3 * 2**29 + 6))
    assert val | test < in_run
    assert max(in_run - val - test) < 2**30
    assert set(evo.evaluate("run", episodes=6).table.seed) == test
    assert seeds_of(lambda: evo.evaluate("run", episodes=4, split="val")) == val
    assert min(seeds_of(lambda: evo.evaluate("run", episodes=4, seed=2**20))) >= min(test)
    assert seeds_of(lambda: games.check_game(game(), episodes=2)) == {2**31 - 1}


def test_the_commands_give_such_seeds_too():
    Path("engine.py").write_text(
        "import numpy as np\n"
        "from games.pettingzoo import PettingZoo\n"
        "class Engine(PettingZoo):\n"
        "    id = 'tictactoe'\n"
        "    def reset(self, state, tables, seed):\n"
        "        super().reset(state, tables, np.int32(int(seed)))\n"
    )
    game = "game=engine.py:Engine"
    evo.train(**TINY, game="engine.py:Engine", out="run")
    for episodes in (2, 4):  # The second replaces the first.
        assert evaluate.main(["run", game, f"episodes={episodes}", "out=episodes.csv"]) == 0
    assert pd.read_csv("episodes.csv").seed.tolist() == [3 * 2**29 + n for n in range(4)]
    assert tournament.main(["run", "random", game, "episodes=2", "out=cup"]) == 0
    assert export.main(["run", game, "frames=2", "out=film.gif"]) == 0


def test_many_sets_of_short_seeds_do_not_overlap():
    sets = [held_out_seeds("test", 10_000, number, bits=31) for number in range(50)]
    assert len(np.unique(sets)) == 500_000


@pytest.mark.parametrize("key", ["test.game.seed_bits", "schedule.game.seed_bits"])
def test_one_split_cannot_have_other_seeds(key):
    with pytest.raises(evo.InputError, match="would make the splits overlap"):
        plan_run({"game": "gym", key: 32})


@pytest.fixture(params=["gym", "shared"])
def stored(request):
    """The folder of a run of the release, and the keys that made it."""
    shutil.copy(STORED / "shared.txt", "shared.py")
    folder = shutil.copytree(STORED / request.param, Path("sweep/seed=0"))
    is_gym = request.param == "gym"
    return folder, {"game": "gym"} if is_gym else {"game": "shared.py:Shared", "fitness": "reward"}


def test_a_stored_genome_repeats_its_test(stored):
    folder, keys = stored
    result = evo.evaluate(folder, game=keys["game"], episodes=6)
    assert result.seeds[0] == 3 * 2**30
    assert result.to_tree()["stats"] == evo.Run(folder).summary["test"]["stats"]


def test_a_stored_run_resumes_on_its_own_episodes(stored):
    folder, keys = stored
    with pytest.raises(evo.InputError, match="seed_bits was 32 and is now 31"):
        evo.train(resume=folder, **keys, **{"game.seed_bits": 31})
    (resumed,) = evo.iterate(resume=folder, **keys, generations=3)
    as_then = {"game.seed_bits": 32} | ({"game.cooperative": False} if "fitness" in keys else {})

    with evo.Problem(**keys | as_then, episodes=TINY["episodes"]) as problem:
        assert (problem.evaluate(resumed.genomes, seed=2).fitness == resumed.fitness).all()
    again = evo.evaluate(folder, game=keys["game"], episodes=6)
    assert again.seeds[0] == 3 * 2**30
    assert again.to_tree()["stats"] == resumed.run.summary["test"]["stats"]


def test_a_stored_sweep_goes_on_with_its_first_command(stored):
    folder, keys = stored
    before = evo.Run(folder).summary["test"]["stats"]
    evo.sweep({"seed": [0, 1]}, **TINY, **keys, out="sweep")
    assert evo.Run(folder).summary["test"]["stats"] == before
    assert evo.Run("sweep/seed=1").config["game"]["seed_bits"] == 32
