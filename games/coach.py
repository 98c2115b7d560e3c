"""What a game supplies to have a person's moves graded in the viewer."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from games.contract import Agent, Array, Game, Record


class Verdict(NamedTuple):
    grade: str
    gap: float
    """How far the move's value fell short of the best."""
    note: str


class Coach:
    """Grades a move from the values that its `agent` gave before it."""

    grades: ClassVar[tuple[str, ...]] = ("best", "good", "ok", "mistake", "blunder")
    """Best first. The first two count as accurate."""

    agent: Agent

    def __init__(self, game: Game) -> None:
        self.game = game

    def judge(self, before: Record, action: int, after: Record, values: Array) -> Verdict:
        """`values` has NaN for illegal actions."""
        raise NotImplementedError
