"""What a game supplies to have a person's moves graded in the viewer."""

from typing import Any, ClassVar, NamedTuple

from numpy.typing import NDArray


class Verdict(NamedTuple):
    """What a coach says of one move."""

    grade: str
    gap: float
    """How far the move's value fell short of the best."""
    note: str


class Coach:
    """Grades a move from the values that its `agent` gave before it."""

    grades: ClassVar[tuple[str, ...]] = ("best", "good", "ok", "mistake", "blunder")
    """Best first. The first two count as accurate."""

    agent: Any
    """The `games.Agent` whose values it judges by."""

    def __init__(self, game: Any) -> None:
        self.game = game

    def judge(self, before: Any, action: int, after: Any, values: NDArray[Any]) -> Verdict:
        """Grade `action`, given the states before and after it.

        `values` (actions,) holds the agent's value of each action, and NaN for an illegal one.
        """
        raise NotImplementedError
