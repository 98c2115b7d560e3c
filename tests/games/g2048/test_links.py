import contextlib
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from games.core.links import read_link, write_link
from games.g2048 import from_link, to_link
from tests.support import plain_2048 as plain
from tests.support.boards import recorded


def whole_game(seed):
    board, h, moves, boards = plain.opening(seed), seed, [], []
    while legal := plain.legal(board):
        boards.append(board)
        moves.append(legal[h % len(legal)])
        board, h, _ = plain.play(board, h, moves[-1])
    return moves, [*boards, board]


def test_the_recorded_games_replay():
    for entry in recorded("links"):
        game = from_link(entry["hash"])
        ours = (game.moves, game.board.ravel().tolist(), game.score, game.game_over)
        assert ours == tuple(entry[key] for key in ("moves", "board", "score", "game_over"))
        assert to_link(entry["seed"], entry["moves"]) == entry["hash"]


def test_the_recorded_odd_links_are_read_as_the_app_reads_them():
    for entry in recorded("links-odd"):
        if not entry["valid"]:
            with pytest.raises(ValueError, match="seed"):
                from_link(entry["hash"])
            continue
        drops = entry["moves_kept"] < max(len(entry["decoded"]["moves"]), 1)
        with pytest.warns(UserWarning) if drops else warnings.catch_warnings(action="error"):
            game = from_link(entry["hash"])
        assert game.board.ravel().tolist() == entry["board_at_cursor"]
        assert game.score == entry["score_at_cursor"]
        assert to_link(game.seed, game.moves, game.cursor) == entry["hash_after_load"]


def test_numpy_values_are_taken():
    assert to_link(np.uint32(2**32 - 1), np.array([1]), np.int64(0)) == "#s=4294967295&m=AQ.1&p=0"


def test_a_url_gives_the_board_at_its_cursor():
    moves, boards = whole_game(5)
    for cursor in (0, 17, len(moves)):
        game = from_link(f" https://example.org/2048/?s=9{to_link(5, moves, cursor)}\n")
        assert (game.moves, tuple(game.board.ravel())) == (moves, boards[cursor])
        assert game.game_over == (cursor == len(moves))


def test_moves_after_the_end_or_an_illegal_move_are_dropped_with_the_reason():
    moves, boards = whole_game(5)
    with pytest.warns(UserWarning, match="after the end"):
        assert from_link(to_link(5, [*moves, 0])).moves == moves
    place = next(n for n, board in enumerate(boards) if len(plain.legal(board)) < 4)
    illegal = min({0, 1, 2, 3} - set(plain.legal(boards[place])))
    with pytest.warns(UserWarning, match=f"Move {place + 1} .* is illegal"):
        assert from_link(to_link(5, [*moves[:place], illegal, 0])).cursor == place


@pytest.mark.parametrize(
    ("moves", "reason"),
    [("AQ", "dot"), ("AQ.A", "a-z"), ("A*.1", "base64url"), ("AQA.1", "take 2"), ("AQ==.1", "=")],
)
def test_malformed_moves_are_dropped_with_the_reason(moves, reason):
    with pytest.warns(UserWarning, match=reason):
        assert from_link(f"#s=1&m={moves}").moves == []


@pytest.mark.parametrize(
    "seed", ["", "-0", "1.0", "1e3", "+1", "٣", "1%0A", str(2**32), "9" * 5000]
)
def test_a_bad_seed_is_an_error(seed):
    with pytest.raises(ValueError, match="seed"):
        from_link(f"#s={seed}")


def test_a_link_too_long_for_the_app_is_written_with_a_warning_and_read_whole():
    moves = [1, 2, 3] * 20_000
    with pytest.warns(UserWarning, match="50,000"):
        assert read_link(to_link(1, moves)).moves == moves


@pytest.mark.parametrize(
    "arguments", [(-1, []), (2**32, []), (1, [4]), (1, [0], 2), (1.5, []), ("1", [])]
)
def test_what_no_link_can_hold_is_refused(arguments):
    with pytest.raises(ValueError, match=r"Expected|holds"):
        to_link(*arguments)


@given(st.integers(0, 2**32 - 1), st.lists(st.integers(0, 3), max_size=90), st.integers(0, 90))
def test_links_read_back(seed, moves, cursor):
    cursor = min(cursor, len(moves))
    assert read_link(write_link(seed, moves, cursor))[:4] == (seed, moves, cursor, [])


@given(st.text("smp=&.%#-_09aA +", max_size=20))
def test_any_text_after_a_seed_gives_a_line_or_a_clear_error(text):
    with contextlib.suppress(ValueError):
        read_link(text)
    link = read_link(f"#s=1&m={text}")
    assert link.seed == 1 and 0 <= link.cursor <= len(link.moves)
