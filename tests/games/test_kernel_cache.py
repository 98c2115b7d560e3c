"""Machine code on disk: used whenever it is still right, and never when it is not."""

import os
import shutil
import sys
import types
from pathlib import Path

import numpy as np
import pytest

from games import kernel
from games.jit import cache_files
from games.jit.kernel_hash import kernel_hash
from tests.support import tutorial
from tests.support.runs import ROOT, python

PLAY = """
import sys
from numba.core import event
import evo
for game in sys.argv[1:]:
    with event.install_recorder("numba:compile") as compiles:
        result = evo.evaluate(game=game, agent="random", episodes=50)
    print("compiled" if compiles.buffer else "loaded", result.stats["steps"].sum() + result.score)
"""


@pytest.mark.slow
def test_an_edit_to_one_game_keeps_the_kernels_of_the_others(tmp_path):
    for name in ("evo", "games", "conf"):
        shutil.copytree(ROOT / name, tmp_path / name)
    Path("coins.py").write_text("import games\n" + tutorial.COINS)

    def play():
        cache = str(tmp_path / "cache")
        lines = python("-c", PLAY, "snake", "coins.py:Coins", NUMBA_CACHE_DIR=cache).splitlines()
        return zip(*(line.split() for line in lines), strict=True)

    def edit(path, old, new):
        assert old in Path(path).read_text()
        Path(path).write_text(Path(path).read_text().replace(old, new))

    how, (snake, coins) = play()
    assert how == ("compiled", "compiled")

    edit("games/snake/rules.py", "START_LENGTH = 3", "START_LENGTH = 5")
    edit("coins.py", "class Coins", "# A comment changes nothing.\nclass Coins")
    how, (other_snake, same_coins) = play()
    assert how == ("compiled", "loaded")
    assert (other_snake != snake, same_coins) == (True, coins)

    edit("coins.py", "state.score += 1", "state.score += 2")
    how, (same_snake, other_coins) = play()
    assert how == ("loaded", "compiled")
    assert (same_snake, other_coins != coins) == (other_snake, True)


SOURCE = """
import enum, math, numba, games, numpy as np
from math import sqrt
from typing import NamedTuple
import cached_rules

SIZE = 3
TABLE = np.arange(5.0)
PAIR = (1, np.float32(2))
steps = object()  # The kernel's `state.steps` is not this.

class Mode(enum.IntEnum):
    EASY = 1
    HARD = 5
    USUAL = 1

class Point(NamedTuple):
    x: int
    y: int

@numba.njit
def helper(x):
    return x + 10

@games.kernel
def callee(x, bonus=4):
    return SIZE + bonus

def build(scale):
    @games.kernel
    def main(state):
        total = callee(2) + helper(1) + TABLE[2] + PAIR[1] + Mode.EASY.value + cached_rules.SPEED
        return scale * (total + sqrt(4) + math.cos(0) + Point(5, 6).x) + state.steps
    return main

main = build(2)
"""


@pytest.fixture
def main_of(monkeypatch, tmp_path):
    """Run a file's text afresh, as a new process would, with a cache of its own."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def run(source, speed=7):
        monkeypatch.setitem(sys.modules, "cached_rules", types.ModuleType("cached_rules"))
        sys.modules["cached_rules"].SPEED = speed
        space = {"__name__": "__main__"}
        exec(source, space)
        return space["main"]

    return run


STATE = np.rec.array([(0,)], [("steps", "i8")])[0]


def was_loaded(function):
    return bool(function.dispatcher(for_python=True).stats.cache_hits)


@pytest.mark.parametrize(
    "edit",
    [
        ("SIZE = 3", "SIZE = 4"),
        ("SIZE = 3", "SIZE = 3.0"),
        ("arange(5.0)", "arange(5.0) + 1"),
        ("float32(2)", "float32(3)"),
        ("EASY = 1", "EASY = 2"),
        ("USUAL = 1", "USUAL = 5"),
        ("x: int\n    y: int", "y: int\n    x: int"),
        ("x + 10", "x + 11"),
        ("@numba.njit", "@numba.njit(fastmath=True)"),
        ("bonus=4", "bonus=5"),
        ("import sqrt", "import exp as sqrt"),
        ("math.cos", "math.sin"),
        ("build(2)", "build(3)"),
    ],
)
def test_the_hash_follows_all_that_is_compiled_in(main_of, edit):
    assert edit[0] in SOURCE
    before, after = kernel_hash(main_of(SOURCE)), kernel_hash(main_of(SOURCE.replace(*edit)))
    assert None is not before != after is not None


def test_code_is_loaded_unless_a_value_in_another_module_has_changed(main_of):
    first = main_of(SOURCE)
    assert first(STATE) == 76
    again = main_of(f"# More lines above.\nOTHER = 1\n{SOURCE}")
    assert (again(STATE), was_loaded(again)) == (76, True)
    faster = main_of(SOURCE, speed=8)
    assert (faster(STATE), was_loaded(faster)) == (78, False)


def test_a_value_that_changes_after_it_was_compiled_in_spoils_no_later_process(main_of):
    stale = main_of(SOURCE)
    space = stale.function.__globals__
    space["callee"](1)
    space["SIZE"] = 4
    stale(STATE)  # It may well hold the old size.
    assert main_of(SOURCE.replace("SIZE = 3", "SIZE = 4"))(STATE) == 78
    assert main_of(SOURCE)(STATE) == 76


def test_an_unknown_kind_of_value_leaves_a_kernel_without_a_hash(main_of):
    source = "import games, types\nBOX = types.SimpleNamespace()\n"
    assert kernel_hash(main_of(f"{source}main = games.kernel(lambda x: BOX.x)")) is None


@pytest.mark.slow
def test_an_edit_to_a_users_overload_is_never_missed():
    script = """
import games, numba.extending, numpy as np
@numba.extending.overload(np.i0)
def one(x): return lambda x: VALUE
print(games.kernel(lambda x: np.i0(x))("text"))
"""
    for value in "12":
        assert python("-c", script.replace("VALUE", value), NUMBA_CACHE_DIR="cache") == f"{value}\n"


@pytest.mark.slow
def test_a_recursive_search_plays_in_a_second_process_too():
    script = """
import evo
from tests.support import toys
print(evo.evaluate(game=toys.Stones, agent="search", episodes=3).score)
"""
    assert python("-c", script) == python("-c", script)


def test_a_damaged_file_or_a_folder_that_cannot_be_written_only_costs_time(main_of):
    source = "import games\nmain = games.kernel(lambda x: x + 1)"
    main_of(source)(1)
    (path,) = cache_files.cache_folder().iterdir()
    path.write_bytes(path.read_bytes()[:100])
    assert main_of(source)(1) == 2
    shutil.rmtree(path.parent)
    path.parent.write_text("A file is in the way.")
    assert main_of(source)(1) == 2


def test_the_least_used_files_go_first(main_of, monkeypatch):
    kernel(lambda x: x + 1)(1)
    (old,) = cache_files.cache_folder().iterdir()
    os.utime(old, (0, 0))
    monkeypatch.setattr(cache_files, "MOST_BYTES", 1.5 * old.stat().st_size)
    kernel(lambda x: x + 2)(1)
    (kept,) = cache_files.cache_folder().iterdir()
    assert kept != old
