import numpy as np
import pytest

from games import kernel, random_below
from games.snake import Snake
from tests.support.runs import SMALL_WORDS, outcome, python


def test_a_kernel_takes_keywords():
    one, other = Snake().new_states(2)
    assert random_below(one, count=10**6) == random_below(other, 10**6)


def test_the_tests_check_every_index():
    with pytest.raises(IndexError):
        kernel(lambda numbers, index: numbers[index])(np.zeros(3), 3)


@pytest.mark.slow
def test_unchecked_and_optimised_code_gives_the_same_bytes(small_run):
    words = [*SMALL_WORDS, "generations=8", "backend=local", "out=run"]
    python("-m", "evo.run", *words, NUMBA_BOUNDSCHECK="0", NUMBA_OPT="3")
    assert outcome("run") == outcome(small_run.path)
