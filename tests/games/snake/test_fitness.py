import numpy as np

from games.snake.fitness import both_turns, efficient, enduring, quick_win, squared, turn_bias

STATS = {
    "fruits": np.array([[3.0, 4], [5, 0]]),
    "steps": np.array([[27.0, 100], [50, 200]]),
    "left_turns": np.array([[6.0, 9], [0, 0]]),
    "right_turns": np.array([[0.0, 5], [0, 0]]),
}


def test_both_turns_is_judged_for_each_episode():
    assert squared(STATS).tolist() == [[9, 16], [25, 0]]
    assert both_turns(STATS).tolist() == [[0, 16], [0, 0]]


def test_fitness_that_counts_steps():
    assert efficient(STATS).tolist() == [[1, 0.64], [2.5, 0]]
    assert enduring(STATS).tolist() == [[9.27, 17], [25.5, 2]]


def test_quick_win_pays_for_speed_only_in_a_win():
    stats = {
        "fruits": [97, 97, 50],
        "length": [100, 100, 53],
        "steps": [1000, 2000, 9],
        "won": [1, 1, 0],
    }
    assert quick_win({name: np.array([row]) for name, row in stats.items()}).tolist() == [
        [147, 122, 50]
    ]


def test_turn_bias_is_judged_for_each_genome():
    assert turn_bias(STATS).tolist() == [0.5, 0]
