import shutil

import numpy as np
import pytest

from games import kernel, random_below
from games.snake import Snake
from tests.support.runs import ROOT, SMALL_WORDS, outcome, python

PLAY = """
import numpy as np
from numba.core import event
import evo
with event.install_recorder("numba:compile") as compiles:
    steps = evo.evaluate(game="snake", agent="random", episodes=50).stats["steps"].max()
print(bool(compiles.buffer), steps)
"""


def test_the_cache_serves_a_second_process_and_notices_an_edit_to_a_callee(tmp_path):
    for name in ("evo", "games", "conf"):
        shutil.copytree(ROOT / name, tmp_path / name)
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    compiled, steps = python("-c", PLAY, **cache).split()
    assert compiled == "True"
    assert python("-c", PLAY, **cache).split() == ["False", steps]

    rng = tmp_path / "games" / "rng.py"
    rng.write_text(rng.read_text().replace("0x9E3779B97F4A7C15", "0x9E3779B97F4A7C17"))
    compiled, other_steps = python("-c", PLAY, **cache).split()
    assert compiled == "True"
    assert other_steps != steps


def test_a_kernel_takes_keywords():
    one, other = Snake().new_states(2)
    assert random_below(one, count=10**6) == random_below(other, 10**6)


def test_the_tests_check_every_index():
    with pytest.raises(IndexError):
        kernel(lambda numbers, index: numbers[index])(np.zeros(3), 3)


def test_unchecked_and_optimised_code_gives_the_same_bytes(small_run):
    words = [*SMALL_WORDS, "generations=8", "backend=local", "out=run"]
    python("-m", "evo.run", *words, NUMBA_BOUNDSCHECK="0", NUMBA_OPT="3")
    assert outcome("run") == outcome(small_run.path)
