import contextlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import games
from games.pacman import PacMan
from tests.support.pacman_positions import SMALL_MAZE
from tests.support.plain_pacman import PlainPacMan
from tests.support.players import build_player, play

ROWS = SMALL_MAZE.splitlines()[1:]
TEXT = "\n".join(ROWS)


def from_file(content):
    Path("small.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return PacMan(maze="small.txt")


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        "\r\n".join(ROWS) + "\r\n",
        "\r".join(ROWS),
        "\ufeff" + TEXT,
        "\n \n" + "  \t\n".join(ROWS) + " \n\n\n",
    ],
)
def test_how_a_file_was_saved_changes_nothing(content):
    assert from_file(content) == PacMan(maze=SMALL_MAZE)


def test_another_encoding_is_refused_with_the_remedy():
    with pytest.raises(games.InputError, match="Save it as UTF-8"):
        from_file(TEXT.encode("utf-16"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("#.#.#.#.#", "#.#.#.#.", "line 4, column 9: this row has 8 signs, and others have 9"),
        ("###=#####", "###=######", "line 2, column 10: this row has 10"),
        ("._", ". ", "line 5, column 9: .* write floor as _"),
        ("#o..G", "#o.xG", "line 3, column 4: the sign 'x' is not known"),
        ("#o..G", "#o.\tG", r"line 3, column 4: the sign '\\t'"),
        ("#.###.#.#", "#.###.###", "line 7, column 8: Pac-Man cannot reach this dot"),
        ("P", ".", "line 8, column 9: the maze ends without Pac-Man's start"),
        ("G", ".", "line 8, column 9: the maze ends without the ghosts' start"),
        ("F", "P", "line 7, column 4: this is a second P"),
        (TEXT, "PG", "without a dot"),
        (TEXT, " ", "line 1, column 1: the file is empty"),
        (TEXT, "PG" + "." * 63, "line 2, column 65: a maze has at most 64"),
        (TEXT, "PG" + "." * 62 + ("\n" + "." * 64) * 16, "line 18, column 1: .* 1,024 tiles"),
        (TEXT, "#" * 70_000, "too large"),
    ],
    ids=range(14),
)
def test_a_mistake_gets_its_line_and_column(old, new, message):
    with pytest.raises(games.InputError, match=message):
        from_file("\n" + TEXT.replace(old, new, 1))


@pytest.mark.parametrize("path", ["nowhere.txt", ".", "a\0b"])
def test_a_file_that_cannot_be_read(path):
    with pytest.raises(games.InputError, match="cannot be read"):
        PacMan(maze=path)


def test_the_largest_maze_conforms():
    game = PacMan(maze="big\nPG" + "." * 62 + ("\n" + "." * 64) * 15, levels=1)
    assert games.check_game(game, episodes=1) is None


def test_distances_are_those_of_a_plain_search():
    for game in (PacMan(), PacMan(maze=SMALL_MAZE)):
        tables, cells = game.tables(), game.layout.tiles
        expected = PlainPacMan(game.layout.rows, 0).to_door
        found = tables.distance[: len(cells), : len(cells)].copy()
        assert found[tables.door].tolist() == [expected[cell] for cell in cells]
        assert (found == found.T).all()


@given(st.integers(1, 5), st.lists(st.sampled_from("##..o =H"), max_size=22), st.randoms())
def test_any_grid_is_refused_or_plays_to_its_end(width, signs, rng):
    signs = ["P", "G", ".", *signs]
    signs += "#" * (-len(signs) % width)
    rng.shuffle(signs)
    text = "\n".join(map("".join, np.reshape(signs, (-1, width))))
    with contextlib.suppress(games.InputError):
        game = {"name": "pacman", "maze": f"any\n{text}", "levels": 3}
        player = build_player({"game": game, "observer": {"name": "lookahead"}})
        assert PacMan(maze=player.game.maze).maze == player.game.maze
        stats = play(player, np.zeros((1, player.genes)), np.arange(2))[0]
        assert ((stats[:, 2] == 3) | (stats[:, 5] >= 3)).all()
