"""`game.options` reaches an environment as it was given."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from hypothesis import given, settings
from hypothesis import strategies as st

import evo
from evo.config.arguments import parse
from evo.config.tree import flatten, nest, read_config, to_yaml
from evo.plugins.saved import as_saved
from evo.training.plan import plan_run
from games.core.free_values import read_free_values

OPTIONS = {
    "pair": (1, 2),
    "rewards": {1: 2, (0, 1): [float("inf")]},
    "rate": "1e-3",
    "dotted": {"a.b": 1},
    "empty": {},
    "inner": {"flag": "false", "none": {}, "Big": [(1,), "007"]},
    "template": "${pop}",
    "file": Path("maps/one"),
    "a.b": None,
}
TINY = {"pop": 4, "episodes": 1, "val.episodes": 1, "test.episodes": 1, "workers": 1}


@pytest.fixture
def game():
    """The section of an environment that fails unless it gets OPTIONS."""
    expected = repr(sorted(OPTIONS.items()))

    def strict(**options):
        assert repr(sorted(options.items())) == expected
        return CartPoleEnv()

    gymnasium.register("Strict-v0", strict, max_episode_steps=5)
    yield {"name": "gym", "id": "Strict-v0", "options": OPTIONS}
    del gymnasium.registry["Strict-v0"]


def test_options_survive_a_resume_a_load_and_a_repeat(game):
    first = evo.train(game=game, **TINY, generations=1, seed="${pop}")
    resumed = evo.train(resume=first, generations=2)
    assert len(resumed.history) == 2
    assert len(evo.train(resume=first, game=game, generations=3).history) == 3
    assert evo.load(resumed).player.game.options == OPTIONS
    assert evo.evaluate(resumed, episodes=1).score == 5
    assert plan_run({}, first.path / "config.yaml").config.player.game.options == OPTIONS
    gymnasium.registry["Strict-v0"].entry_point = lambda **_: CartPoleEnv()
    with pytest.raises(evo.InputError, match=r"game\.options"):
        evo.train(resume=first, **{"game.options.pair": [1, 2]})


def test_options_survive_a_sweep_that_goes_on(game):
    for generations in (1, 2):
        runs = evo.sweep({"seed": [1, 2]}, game=game, **TINY, generations=generations, out="study")
    assert [run.best.player.game.options for run in runs] == [OPTIONS, OPTIONS]
    assert evo.load_history("study").group.nunique() == 1


@pytest.mark.parametrize("value", [np.zeros(2), print, {1, 2}, [object()]])
def test_what_cannot_be_saved_is_refused_by_name(value):
    with pytest.raises(evo.InputError, match=r"game\.options\.x holds .* cannot be saved"):
        evo.train(game={"name": "gym", "options": {"x": value}})


def test_a_saved_literal_runs_no_code():
    with pytest.raises(evo.InputError, match="is not a plain Python value"):
        read_free_values("options", {"x": "!python open('made', 'w')"})
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("false", False),
        ("1e-3", 0.001),
        (".5", 0.5),
        ("8x8", "8x8"),
        ("007", "007"),
        ("[1, 2]", [1, 2]),
    ],
)
def test_typed_options_are_read_alike_in_a_file(text, value):
    Path("mine.yaml").write_text(f"game: {{options: {{x: {text}}}}}")
    for tree in (nest(parse([f"game.options.x={text}"]).values()), read_config(Path("mine.yaml"))):
        assert repr(read_free_values("options", tree["game"]["options"])) == repr({"x": value})


def test_a_word_that_yaml_reads_as_false_gets_a_warning(caplog):
    options = nest(parse(["game.options.x=no"]).values())["game"]["options"]
    assert read_free_values("options", options) == {"x": "no"}
    assert "options.x=no is passed on as text" in caplog.text


texts = st.text(max_size=5) | st.sampled_from(["1e-3", "None", "no", "a.b", "<<", "[1]", "a\n b"])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts | st.binary(max_size=2)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(texts | st.integers(), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=25)
@given(st.dictionaries(texts, values, min_size=1, max_size=3))
def test_any_options_come_back_from_yaml_and_json(options):
    given_tree = nest(flatten({"game": {"options": options}}))
    saved = {"game": as_saved({"options": read_free_values("o", given_tree["game"]["options"])})}
    Path("saved.yaml").write_text(to_yaml(saved), "utf-8")
    from_json = nest(json.loads(json.dumps(saved, allow_nan=False)))
    for tree in (read_config(Path("saved.yaml")), from_json):
        assert repr(read_free_values("o", tree["game"]["options"])) == repr(options)
