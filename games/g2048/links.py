"""Share links, as the 2048-Solver web app reads and writes them."""

import dataclasses
import warnings
from collections.abc import Sequence

from games.core.contract import Array
from games.core.links import read_link, write_link
from games.core.replay import opening, playable, replay
from games.g2048.board import to_tiles
from games.g2048.game import APP, Game2048


@dataclasses.dataclass(frozen=True, eq=False)
class LinkedGame:
    """A line of play, and the position at its cursor."""

    seed: int
    moves: list[int] = dataclasses.field(repr=False)
    """0 is up, 1 right, 2 down and 3 left."""
    cursor: int
    """How many of the moves are played."""
    board: Array
    """Tile values, (4, 4)."""
    score: int
    game_over: bool


def from_link(text: str) -> LinkedGame:
    """Replay the game in a link.

    Malformed moves are dropped, with a warning. So is every move from the first illegal one on.

    Args:
        text: A whole URL, or only its hash, such as `#s=42&m=df0P.a`.

    Returns:
        The link's `seed`, `moves` and `cursor`, and the position at the cursor: `board`, with the
        tile values in shape (4, 4), `score` and `game_over`.

    Raises:
        InputError: If the seed is missing, or is not a whole number from 0 to 2³² − 1.
    """
    game = Game2048()
    tables = game.tables()
    seed, moves, cursor, problems = playable(game, tables, read_link(text))
    for problem in problems:
        warnings.warn(problem, stacklevel=2)
    state = opening(game, tables, seed)
    _, alive = replay(game, tables, state, moves[:cursor])
    board = to_tiles((state.upper, state.lower))
    return LinkedGame(seed, moves, cursor, board, int(state.score), not alive)


def to_link(seed: int, moves: Sequence[int], cursor: int | None = None) -> str:
    """Write a line of play as a link. It warns if the link is too long for the web app.

    Args:
        seed: The game's seed, from 0 to 2³² − 1.
        moves: The moves in order: 0 is up, 1 right, 2 down and 3 left. Whether they are legal is
            not checked.
        cursor: How many of the moves are played when the link is opened. None means all.

    Returns:
        The hash of the link, from its `#` on.

    Raises:
        InputError: If the seed, a move or the cursor is out of range, or if there are more than
            1,679,615 moves.
    """
    text = write_link(seed, moves, cursor)
    if len(moves) > APP.most_moves:
        warnings.warn(
            f"The {APP.name} app takes up to {APP.most_moves:,} moves, and this link has "
            f"{len(moves):,}. It will only replay here.",
            stacklevel=2,
        )
    return text
