"""Every index of a user's kernel is checked, in every loop, and global generators are refused."""

import re
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.extending import register_jitable
from scipy import stats

import evo
import games
from evo import check, run
from evo.rollout.seeds import held_out_seeds
from tests.support import tutorial
from tests.support.tutorial import TINY

COINS = "import numba, random, games, numpy as np\n" + tutorial.COINS
# There is room for 20 times, which only good play exceeds.
TIMED = COINS.replace('[("rng", "u8"),', '[("times", "i8", 20), ("rng", "u8"),').replace(
    "            state.score += 1",
    "            state.times[state.score] = state.steps\n            state.score += 1",
)
WRONG_LINE = "state.times[state.score] = state.steps"
GREEDY = """
class Greedy(games.Agent):
    @games.kernel
    def decide(state, tables, net, params, memory, values):
        values[0], values[1] = state.x - state.coin, state.coin - state.x
"""


@pytest.fixture(autouse=True)
def as_for_a_user(monkeypatch):
    """The other tests have Numba check every index, of our kernels too."""
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", None)


def line_of(source, text):
    return source[: source.index(text)].count("\n") + 1


def saved(source):
    Path("coins.py").write_text(source)
    return "coins.py:Coins"


@pytest.mark.parametrize(
    "keys",
    [
        {"net.hidden": []},
        pytest.param({"net.hidden": [40, 40]}, marks=pytest.mark.slow),
    ],
    ids=["lanes", "rows"],
)
def test_an_index_that_only_good_play_gets_wrong_is_reported(keys):
    with pytest.raises(evo.PlayError) as caught:
        evo.train(**TINY | {"pop": 30}, **keys, game=saved(TIMED), generations=20, out="run")
    error = caught.value
    assert f"coins.py, line {line_of(TIMED, WRONG_LINE)}:\n    {WRONG_LINE}\n" in str(error)
    assert "index 20 is out of bounds for axis 0 with size 20" in str(error)
    assert f"seed was {error.seed}" in str(error)
    assert not Path("run/summary.json").exists()


def test_the_line_is_right_when_the_machine_code_comes_from_the_cache():
    for source in (TIMED + GREEDY, "# A new first line.\n" + TIMED + GREEDY):
        with pytest.raises(evo.PlayError, match=f"line {line_of(source, WRONG_LINE)}:"):
            evo.evaluate(game=saved(source), agent="coins.py:Greedy", episodes=3)


def test_the_seed_is_that_of_the_episode_which_failed_among_many_side_by_side():
    seed = int(held_out_seeds("val", 30)[27])
    source = TIMED.replace("state.times[state.score]", "state.times[0]").replace(
        "        state.coin = games",
        f"        state.times[99 * (seed == {seed})] = 0\n        state.coin = games",
        1,
    )
    with pytest.raises(evo.PlayError) as caught:
        evo.train(**TINY | {"val.episodes": 30}, game=saved(source), generations=1, workers=1)
    assert caught.value.seed == seed


def test_an_index_in_a_game_for_two_is_checked():
    source = tutorial.NOUGHTS.replace(
        "state.steps += 1", "state.steps += 1; state.marks[state.steps]"
    )
    Path("noughts.py").write_text(source)
    with pytest.raises(evo.PlayError, match=r"(?s)state.marks\[state.steps\].*index 9 is out"):
        evo.evaluate(game="noughts.py:Noughts", agent="random", episodes=40)


@numba.njit
def jitted(array, index):
    return array[index]


@numba.njit("f8(f8[:], i8)", inline="always")
def declared(array, index):
    return array[index] if index != 1 else jitted(array, 0)


@games.kernel
def pick(grid, form, index):
    row = grid[0]
    if form == 0:
        return grid[index, 0]
    if form == 1:
        return grid[..., index].sum()
    if form == 2:
        return grid[1:, index].sum()
    if form == 3:
        return row[np.array([0, index])].sum()
    if form == 4:
        return jitted(row, index)
    if form == 5:
        return declared(row, index)
    if form == 6:
        return (1.0, 1.0, 1.0)[index]
    if form == 7:
        return [one for one in row][index]  # noqa: C416
    if form == 8:
        grid[index] = 1
        return 1.0
    return grid.flat[index]


@given(form=st.integers(0, 8), index=st.integers(-6, 6) | st.sampled_from([2**62, -(2**63)]))
def test_each_form_of_index_is_out_of_bounds_just_where_it_is_in_python(form, index):
    grid = np.ones((2, 3))
    size = 2 if form in (0, 8) else 3
    if -size <= index < size:
        assert pick(grid, form, index) == pick.function(grid, form, index)
    else:
        with pytest.raises(IndexError, match=rf"(?s)\bindex\b.*index {index} .* size {size}\."):
            pick(grid, form, index)


@register_jitable
def jitable(array, index):
    return array[index]


HELPERS, LETTERS = (jitted, declared), b"abc"


@pytest.mark.parametrize(
    "function",
    [
        lambda row, index: jitable(row, index),
        lambda row, index, helper=jitted: helper(row, index),
        lambda row, index: LETTERS[index] - 98,
    ],
)
def test_an_index_is_checked_whichever_way_the_kernel_reaches_it(function):
    get = games.kernel(function)
    assert get(np.ones(3), 2) == 1
    with pytest.raises(IndexError, match="index 3 is out of bounds"):
        get(np.ones(3), 3)


def test_compiled_code_that_cannot_be_checked_must_be_asked_for():
    doubled = numba.vectorize(lambda number: 2 * number)
    with pytest.raises(evo.InputError, match=r"cannot be checked.*boundscheck=False"):
        games.kernel(lambda number: doubled(number))(2)
    with pytest.raises(evo.InputError, match="`jitted` cannot be checked"):
        games.kernel(lambda row: HELPERS[0](row, 0))(np.ones(1))
    assert games.kernel(boundscheck=False)(lambda number: doubled(number))(2) == 4


def test_a_flat_index_is_checked():
    assert pick(np.ones((2, 3)), 9, 5) == 1
    for index in (6, -1):
        with pytest.raises(IndexError, match=re.escape("grid.flat[index]")):
            pick(np.ones((2, 3)), 9, index)


def test_a_kernel_can_catch_its_own_wrong_index():
    @games.kernel
    def get(row, index):
        try:
            return row[index]
        except Exception:
            return -1.0

    assert [get(np.ones(2), index) for index in (1, 2)] == [1, -1]


def test_a_step_that_returns_nothing_on_a_rare_path_is_reported():
    source = COINS.replace(
        "        return True", "        if state.steps < 150:\n            return True"
    )
    with pytest.raises(evo.PlayError, match="`step` returned None"):
        evo.evaluate(game=saved(source), agent="random", episodes=3)


@pytest.mark.parametrize(
    ("before", "line", "name"),
    [
        ("", "np.random.seed(seed)", "np.random.seed"),
        ("", "state.x = random.randrange(3)", "random.randrange"),
        ("from numpy.random import shuffle as mix\n", "mix(np.arange(3))", "np.random.shuffle"),
        ("@numba.njit\ndef roll(): return np.random.rand()\n", "roll()", "np.random.rand"),
    ],
)
def test_a_global_generator_is_refused_with_the_remedy(before, line, name, capsys):
    source = before.replace("@numba", "import numba\n@numba") + COINS.replace(
        "        state.coin = games", f"        {line}\n        state.coin = games", 1
    )
    game = saved(source)
    assert check.main([f"game={game}"]) == 2
    assert run.main([f"game={game}", "backend=local", "generations=1"]) == 1
    text = capsys.readouterr().err
    number = line_of(source, "def roll" if "roll" in line else line)
    assert text.count(f"coins.py, line {number}:") == 2
    assert text.count(f"cannot use `{name}`") == text.count("games.random_uniform(state)") == 2


@games.kernel
def draw_many(state, out):
    for index in range(out.shape[1]):
        out[0, index], out[1, index] = games.random_uniform(state), games.random_normal(state)


def test_random_floats_have_their_distributions_and_follow_from_the_state():
    state, out, again = (
        games.new_record([("unused", "f4"), ("rng", "u8")]),
        np.zeros((2, 20_000)),
        np.zeros((2, 9)),
    )
    draw_many(state, out)
    assert 0 <= out[0].min() < out[0].max() < 1
    assert stats.kstest(out[0], "uniform").pvalue > 0.01
    assert stats.kstest(out[1], "norm").pvalue > 0.01
    assert abs(np.corrcoef(out)[0, 1]) < 0.02
    state.rng = 0
    draw_many(state, again)
    assert np.array_equal(again, out[:, :9])


@pytest.mark.parametrize("count", [0, -3, 2**31 + 1])
def test_random_below_refuses_a_count_that_it_cannot_serve(count):
    with pytest.raises(ValueError, match="from 1 to 2"):
        games.random_below(games.new_record([("unused", "f4"), ("rng", "u8")]), count)


SEATS = "import games\n" + tutorial.SEATS
ROW = "rows[cell, :] = taken_near(state, cell)"


@pytest.mark.parametrize("is_compiled", [True, False])
def test_a_per_move_observer_need_not_fill_the_rows_of_illegal_moves(is_compiled, capsys):
    source = SEATS
    if not is_compiled:
        source = SEATS.replace("@games.kernel\n    def observe(", "def observe(self, ")
    histories = []
    for row in (ROW, f"if not state.taken[cell]: {ROW}"):
        Path("seats.py").write_text(source.replace(ROW, row))
        assert check.main(["game=seats.py:Seats"]) == 0
        history = evo.train(**TINY, game="seats.py:Seats", generations=3).history
        histories.append(history.drop(columns="seconds"))
    assert histories[0].equals(histories[1])

    Path("seats.py").write_text(source.replace(ROW, f"if cell != 5: {ROW}"))
    words = "rows[5, 0], the feature 'taken neighbours' of the legal move 'seat 5'"
    assert check.main(["game=seats.py:Seats"]) == 2
    assert words in capsys.readouterr().err
    with pytest.raises(evo.PlayError, match=re.escape(words)):
        evo.train(**TINY, game="seats.py:Seats", generations=1)
