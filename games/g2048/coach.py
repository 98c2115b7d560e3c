"""Grades and notes for 2048, with the thresholds of the 2048-Solver app."""

import math

from games.core.coach import Coach, Verdict
from games.core.contract import Array, Game, Record
from games.g2048.agents import Expectimax
from games.g2048.board import to_tiles
from games.g2048.rules import ACTIONS

_DEPTH = 4
_ANCHOR_TILE = 64  # From this size on, the largest tile should stay in its corner.
_CORNERS = ((0, 0), (0, 3), (3, 0), (3, 3))
_FEW_EMPTY = ("No cell is", "Only 1 cell is", "Only 2 cells are")  # By the number of empty cells.


def grade(best: float, chosen: float) -> str:
    """Return the grade of a move, by how far its value `chosen` falls short of the `best`."""
    gap = best - chosen
    ratio = gap / best if best > 0 else math.nan
    if best <= 0 or gap == 0 or (ratio < 0.005 and gap < 200):
        return "best"
    if ratio < 0.01 and gap < 1000:
        return "good"
    if ratio < 0.04 and gap < 5000:
        return "ok"
    return "mistake" if ratio < 0.12 or gap < 20_000 else "blunder"


def note(before: Array, after: Array, better: int) -> str:
    """Return a sentence on what a weak move did to the board.

    `before` and `after` are tile values, shape (4, 4), and `after` includes the spawn. `better` is
    the action that should have been played.
    """
    top = before.max()
    held_top = [corner for corner in _CORNERS if before[corner] == top]
    if top >= _ANCHOR_TILE and held_top and all(after[corner] < top for corner in held_top):
        return f"The {top} left its corner."
    lines = after.tolist() + after.T.tolist()
    monotone = sum(sorted(line) in (line, line[::-1]) for line in lines)
    if monotone < 4:
        return f"{8 - monotone} of the 8 rows and columns are out of order."
    empty = int((after == 0).sum())
    if empty < len(_FEW_EMPTY):
        return f"{_FEW_EMPTY[empty]} empty now."
    return f"{ACTIONS[better].capitalize()} was better."


class Coach2048(Coach):
    """Judges by the hand-made heuristic, two moves and two spawns ahead."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.agent = Expectimax(game=game, depth=_DEPTH)

    def judge(self, before: Record, action: int, after: Record, values: Array) -> Verdict:
        legal = [move for move, value in enumerate(values) if not math.isnan(value)]
        best = max(legal, key=lambda move: values[move])
        move_grade = grade(values[best], values[action])
        gap = float(values[best] - values[action])
        if move_grade in self.grades[:2]:  # The two highest grades need no note.
            return Verdict(move_grade, gap, "")
        tiles_before = to_tiles((before.upper, before.lower))
        tiles_after = to_tiles((after.upper, after.lower))
        return Verdict(move_grade, gap, note(tiles_before, tiles_after, best))
