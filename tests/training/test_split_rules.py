"""`train.game.*` and `val.game.*`."""

from typing import Any

import numpy as np
import pytest

import evo
import games
from evo import run as command
from evo.config.arguments import parse
from evo.evaluation.request import Pending, Request
from evo.evaluation.variants import Variants
from evo.training.plan import plan_run
from tests.support.runs import SMALL, outcome, python

MIXED = SMALL | {"pop": 20, "train.game.size": [6, 8], "generations": 4}


class Echo(games.Game):
    """One step, whose stats tell the settings."""

    first: int = 0
    second: int = 0
    extra: tuple[int, ...] = ()
    maybe: tuple[int, ...] | None = None
    options: dict[str, Any] | None = None
    width: int = 1
    actions = ("one", "two")
    stats = ("score", "steps", "first", "second")
    generator = None

    class Blank(games.Observer):
        @property
        def features(self):
            return tuple(f"x{number}" for number in range(self.game.width))

        def observe(self, state, tables, memory, rows):
            rows[:] = 1

    observers = (Blank,)

    def reset(self, state, tables, seed):
        state.score = seed % 7

    def step(self, state, tables, action):
        state.score += action
        return False

    def measure(self, state, tables, out):
        out[:] = state.score, 1, self.first, self.second


ECHO = {"game": Echo, "pop": 6, "val.episodes": 2, "test.episodes": 2, "generations": 3}


def played(stat, **keys):
    """Return a stat of the first genome's episodes, in each generation."""
    return [one.stats[stat][0].tolist() for one in evo.iterate(**ECHO | keys)]


def test_values_take_turns_across_generations():
    turns = played("first", episodes=4, train={"game": {"first": [1, 2, 3]}})
    assert turns == [[1, 2, 3, 1], [2, 3, 1, 2], [3, 1, 2, 3]]


def test_lists_combine_and_a_schedule_reaches_every_variant():
    both = {"train.game.first": [1, 2], "train.game.second": [3, 4], "episodes": 4}
    assert (played("first", **both)[0], played("second", **both)[0]) == ([1, 1, 2, 2], [3, 4, 3, 4])
    keys = {"train.game.first": [1, 2], "schedule.game.second": "generation", "episodes": 2}
    assert played("first", **keys) == [[1, 2]] * 3
    assert played("second", **keys) == [[0, 0], [1, 1], [2, 2]]


def test_each_split_has_its_own_rules(tmp_path):
    keys = {"game.first": 9, "train.game.first": 1, "val.game.first": 2, "out": tmp_path}
    run = evo.train(**ECHO | keys)
    assert (set(run.history.first_mean), set(run.history.first_val.dropna())) == ({1}, {2})
    assert run.summary["test"]["stats"]["first"] == 9
    again = evo.evaluate(run.path, game=Echo, split="val", episodes=2)
    assert again.table["first"].tolist() == [2, 2]
    assert again.score == run.summary["champion"]["val_score"]


def test_each_episode_is_that_of_its_seed_in_its_variant():
    *_, last = evo.iterate(**MIXED)
    for size, columns in ((8, [0, 2]), (6, [1])):
        with evo.Problem(**{"game.size": size, "episodes": 3}) as problem:
            steps = problem.evaluate(last.genomes, seed=3).stats["steps"]
        np.testing.assert_array_equal(last.stats["steps"][:, columns], steps[:, columns])


@pytest.mark.parametrize(
    ("word", "saved"),
    [
        ("first=3", {"first": 3}),
        ("FIRST=[3,4]", {"first": [3, 4]}),
        ("extra=[1,2]", {"extra": [[1, 2]]}),
        ("extra=[]", {"extra": [[]]}),
        ("extra=[[1,2],[3]]", {"extra": [[1, 2], [3]]}),
        ("maybe=[1,2]", {"maybe": [[1, 2]]}),
        ("maybe=[null,[1]]", {"maybe": [None, [1]]}),
        ('options.a.b=["1",2]', {"options": {"a": {"b": ["1", 2]}}}),
        ("options.Pull=[1,2.5]", {"options": {"Pull": [1, 2.5]}}),
    ],
)
def test_values_are_read_as_their_setting_and_saved_to_be_read_again(word, saved):
    given = parse([f"train.game.{word}"]).values()
    assert plan_run(ECHO | given).config.to_tree()["train"]["game"] == saved
    assert plan_run(ECHO | {"train": {"game": saved}}).config.to_tree()["train"]["game"] == saved


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"train.game.width": [1, 2]}, "train.game.width does not fit"),
        ({"val.game.width": 2}, "val.game.width does not fit"),
        ({"train.game.first": [1, "x"]}, "train.game.first=x is not valid"),
        ({"train.game.first": []}, "no value to train on"),
        ({"train.game.frist": 1}, "train.game.first"),
        ({"train.game.name": "snake"}, "cannot change"),
        ({"train.game": 3}, "Write train.game.KEY"),
        ({"train.episodes": 3}, "Did you mean episodes"),
        ({"train.game.first": range(9), "train.game.second": range(9)}, "81 variants"),
        ({"train.game.first": [1, 2], "schedule.game.first": "generation"}, "both set"),
    ],
)
def test_mistakes_are_named(keys, words):
    with pytest.raises(evo.InputError, match=words):
        plan_run(ECHO | keys)


@pytest.mark.parametrize("more", [{}, {"islands": 2}, {"race": True, "episodes": 8}])
def test_a_resume_and_the_saved_config_repeat_the_run(more):
    keys = MIXED | {"val.game.size": 6} | more
    whole = evo.train(**keys, out="whole")
    evo.train(**keys | {"generations": 1}, out="halves")
    evo.train(resume="halves", generations=4)
    assert command.main(["whole/config.yaml", "out=again"]) == 0
    assert outcome("halves") == outcome(whole.path) == outcome("again")


def test_both_sides_of_a_duel_play_the_same_variant():
    config = plan_run({"game": "othello", "train.game.noise": [0, 0.5]}).config
    asked = []

    class Noting:
        def submit(self, request):
            asked.append((request.player.game.noise, request.seeds.tolist()))
            return Pending(list)

    request = Request(config.player, np.zeros((1, 1)), np.arange(6), first_episode=6)
    Variants(Noting(), config.training_rules.players).submit(request)
    assert asked == [(0, [2, 3]), (0.5, [0, 1, 4, 5])]


@pytest.mark.slow
def test_self_play_takes_variants_across_a_resume():
    keys = {"game": "othello", "net": "tuples", "pop": 8, "episodes": 4, "val.episodes": 4}
    keys |= {"test.episodes": 2, "train.game.noise": [0, 0.5], "val.game.noise": 0.2}
    evo.train(**keys, generations=3, out="whole")
    evo.train(**keys, generations=1, out="halves")
    assert outcome(evo.train(resume="halves", generations=3).path) == outcome("whole")


@pytest.mark.slow
@pytest.mark.parametrize("more", [{"pop": 200}, {"islands": 2}])
def test_ray_gives_the_same_bytes(more):
    keys = MIXED | {"val.game.size": 6} | more
    words = [f"{key}={value}" for key, value in keys.items()]
    python("-m", "evo.run", *words, "backend=ray", "workers=2", "out=ray")
    assert outcome("ray") == outcome(evo.train(**keys, out="local").path)


def test_each_variant_is_prepared_before_the_first_generation():
    config = plan_run(MIXED | {"val.game.size": 12}).config
    assert {player.game.size for player in config.first_players} >= {6, 8, 12}
