import random

import numpy as np
import pytest

from games.g2048 import Game2048, rules
from games.g2048.board import to_tiles
from tests.support import plain_2048 as plain
from tests.support.boards import random_boards
from tests.support.plain_2048 import from_tiles

GAME = Game2048()
TABLES = GAME.tables()


def stats_of(state):
    out = np.zeros(4)
    GAME.measure(state, TABLES, out)
    return dict(zip(GAME.stats, out, strict=True))


def test_the_generator_gives_its_published_draws():
    generator, draws = 42, []
    for _ in range(4):
        draw, generator = rules.mulberry32(generator)
        draws.append(draw)
    assert draws == [2581720956, 1925393290, 3661312704, 2876485805]


@pytest.mark.parametrize(
    ("row", "left", "right", "score"),
    [
        ([2, 2, 2, 0], [4, 2, 0, 0], [0, 0, 2, 4], 4),
        ([2, 2, 2, 2], [4, 4, 0, 0], [0, 0, 4, 4], 8),
        ([4, 2, 0, 2], [4, 4, 0, 0], [0, 0, 4, 4], 4),
        ([2, 4, 2, 0], [2, 4, 2, 0], [0, 2, 4, 2], 0),
        ([32768, 0, 32768, 2], [65536, 2, 0, 0], [0, 0, 65536, 2], 65536),
        ([65536, 65536, 4, 4], [131072, 8, 0, 0], [0, 0, 131072, 8], 131080),
        ([0, 131072, 65536, 0], [131072, 65536, 0, 0], [0, 0, 131072, 65536], 0),
    ],
)
def test_a_line_slides_the_same_in_every_direction(row, left, right, score):
    tiles = np.array([[0] * 4, row, [0] * 4, [0] * 4])
    for move, expected in enumerate([left, right, right, left]):
        board = from_tiles(tiles if move % 2 else tiles.T)
        slid = to_tiles(rules.slide(board, TABLES, move))
        assert (slid if move % 2 else slid.T)[1].tolist() == expected
        assert rules.gain(board, TABLES, move) == score


def test_random_boards_play_as_in_the_plain_version():
    rng, dead, merged = random.Random(1), 0, set()
    for board in random_boards(1500):
        h, moves = rng.getrandbits(32), plain.legal(board)
        assert GAME.legal(plain.state_of(board), TABLES) == sum(1 << move for move in moves)
        for move in moves:
            state = plain.state_of(board, h)
            alive = GAME.step(state, TABLES, move)
            after = plain.play(board, h, move)
            assert (plain.board_in(state), state.rng, state.score) == after
            assert alive == bool(plain.legal(after[0]))
            assert stats_of(state)["max_tile"] == max(after[0])
            dead, merged = dead + (not alive), merged | set(after[0]) - set(board)
    assert dead > 10 and {65536, 131072} <= merged


@pytest.mark.parametrize("seed", [0, 1, 42, 2**31, 2**32 - 1])
def test_whole_games_play_as_in_the_plain_version(seed):
    state, rng = GAME.new_states(1)[0], random.Random(seed)
    GAME.reset(state, TABLES, seed)
    board, h, scores = plain.opening(seed), seed, []
    while plain.legal(board):
        assert plain.board_in(state) == board
        move = rng.choice(plain.legal(board))
        board, h, score = plain.play(board, h, move)
        scores.append(score)
        GAME.step(state, TABLES, move)
    expected = {"score": sum(scores), "steps": len(scores), "max_tile": max(board), "won": 0}
    assert stats_of(state) == expected


def test_2048_wins_and_play_goes_on():
    state = plain.state_of([1024, 1024] + [0] * 14)
    assert not stats_of(state)["won"]
    assert GAME.step(state, TABLES, rules.LEFT) and stats_of(state)["won"]


def test_milestones_run_from_what_all_reached_to_what_any_did_and_always_hold_2048():
    goals = GAME.milestones({"max_tile": np.array([512, 1024, 512])})
    assert {name: reached.sum() for name, reached in goals.items()} == {
        "tile 512": 3,
        "tile 1024": 1,
        "tile 2048": 0,
    }


def test_fitness_ranks_by_what_it_names():
    stats = {"max_tile": np.array([256, 512]), "score": np.array([3.9e6, 4000])}
    stats["steps"] = np.array([400, 300])
    winners = {name: function(stats).argmax() for name, function in GAME.fitness.items()}
    assert winners == {"top_tile": 1, "survival": 0, "log_score": 0}


def test_every_tile_is_drawn_with_its_number_in_its_own_colour():
    for tiles in ([2**rank for rank in range(first, first + 16)] for first in (1, 2)):
        shapes = GAME.draw(plain.state_of(tiles), TABLES).shapes[16:]
        assert [text.text for text in shapes[1::2]] == list(map(str, tiles))
        assert len({box.colour for box in shapes[::2]}) == 16


def test_the_caption_says_when_the_game_is_over():
    for board in random_boards(300):
        caption = GAME.draw(plain.state_of(board), TABLES).caption
        assert ("game over" in caption) == (not plain.legal(board))
