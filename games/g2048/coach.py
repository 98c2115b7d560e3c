"""Grades and notes for 2048, with the thresholds of the 2048-Solver app."""

import math

import numpy as np

from games.coach import Coach, Verdict
from games.contract import Array, Game, Record
from games.g2048.agents import Expectimax
from games.g2048.board import to_tiles
from games.g2048.rules import ACTIONS

_DEPTH = 4
_ANCHOR_TILE = 64


def grade(best: float, chosen: float) -> str:
    """Grade a move by how far its value falls short of the best."""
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
    """Say what a weak move did to the board. Both are tiles (4, 4), the second with its spawn."""
    top = before.max()
    corners = before[::3, ::3] == top
    if top >= _ANCHOR_TILE and corners.any() and not (after[::3, ::3][corners] >= top).any():
        return f"The {top} left its corner."
    steps = np.diff(np.vstack([after, after.T]))
    monotone = int(((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)).sum())
    if monotone < 4:
        return f"{8 - monotone} of the 8 rows and columns are out of order."
    empty = int((after == 0).sum())
    if empty <= 2:
        return f"{('No cell is', 'Only 1 cell is', 'Only 2 cells are')[empty]} empty now."
    return f"{ACTIONS[better].capitalize()} was better."


class Coach2048(Coach):
    """Judges by the hand-made heuristic, two moves and two spawns ahead."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.agent = Expectimax(game=game, depth=_DEPTH)

    def judge(self, before: Record, action: int, after: Record, values: Array) -> Verdict:
        best = int(np.where(np.isnan(values), -np.inf, values).argmax())
        mark, gap = grade(values[best], values[action]), float(values[best] - values[action])
        if mark in self.grades[:2]:
            return Verdict(mark, gap, "")
        boards = (to_tiles((state.upper, state.lower)) for state in (before, after))
        return Verdict(mark, gap, note(next(boards), next(boards), best))
