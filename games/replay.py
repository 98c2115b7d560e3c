"""Plays a list of moves in one compiled call. A call from Python for each would cost far more."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from games.contract import Array, Game, Record
from games.kernel import call, link
from games.links import Link


def replay(game: Game, tables: Record, state: Record, moves: Sequence[int]) -> tuple[int, bool]:
    """Play `moves` on a live `state`, up to the first that cannot be played.

    Return how many were played, and whether the game goes on.
    """
    played, alive = link(_replay, game.step, game.legal)(state, tables, np.array(moves, np.int64))
    return played, bool(alive)


def opening(game: Game, tables: Record, seed: int) -> Record:
    """Return the state at the start of the episode `seed`."""
    state = game.new_states(1)[0]
    call(game.reset, state, tables, seed)
    return state


def ways(game: Game, tables: Record, state: Record) -> list[int]:
    """Return where each action would lead: 0 up, 1 right, 2 down or 3 left."""
    actions = range(len(game.actions))
    return [int(call(game.compass, state, tables, a)) if game.compass else a for a in actions]


def directions(game: Game, tables: Record, state: Record, moves: Sequence[int]) -> list[int]:
    """Return where each of the legal `moves` leads, from a `state` that may be played on."""
    found = np.array(moves, np.int64)
    if game.compass:
        link(_turn_to_directions, game.step, game.compass)(state, tables, found)
    return list(found.tolist())


def playable(game: Game, tables: Record, line: Link) -> Link:
    """Return a link without its first illegal move and all that follow, and say so."""
    played, alive = replay(game, tables, opening(game, tables, line.seed), line.moves)
    if played == len(line.moves):
        return line
    reason = "is illegal" if alive else "comes after the end of the game"
    problem = f"Move {played + 1:,} of the link's {len(line.moves):,} {reason}, so it stops there."
    kept = line.moves[:played]
    return line._replace(
        moves=kept, cursor=min(line.cursor, played), problems=[*line.problems, problem]
    )


def _turn_to_directions(
    step: Callable[..., bool], compass: Callable[..., int]
) -> Callable[..., Any]:
    def turn(state: Record, tables: Record, moves: Array) -> None:
        for index, move in enumerate(moves):
            moves[index] = compass(state, tables, move)
            step(state, tables, move)

    return turn


def _replay(step: Callable[..., bool], legal: Callable[..., int]) -> Callable[..., Any]:
    def play(state: Record, tables: Record, moves: Array) -> tuple[int, bool]:
        played, alive = 0, True
        while alive and played < len(moves) and legal(state, tables) >> moves[played] & 1:
            alive = step(state, tables, moves[played])
            played += 1
        return played, alive

    return play
