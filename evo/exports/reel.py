"""Frames as JSON, for the page that draws them."""

from collections.abc import Iterable
from typing import Any

from games.drawing import Frame, Shape, Sprite


class Reel:
    """Lists each shape once. A frame names its shapes by runs of their numbers.

    Most of a picture stays from one frame to the next, so a long game takes little room.
    """

    def __init__(self) -> None:
        self.shapes: list[list[Any]] = []
        self._numbers: dict[tuple[Any, ...], int] = {}

    def frame(self, frame: Frame) -> dict[str, Any]:
        return {**frame._asdict(), "shapes": self._runs(frame.shapes)}

    def sprite(self, sprite: Sprite) -> dict[str, Any]:
        return {**sprite._asdict(), "shapes": self._runs(sprite.shapes)}

    def _runs(self, shapes: Iterable[Shape]) -> list[int]:
        """Return the first number and the length of each run, in one list."""
        runs: list[int] = []
        for shape in shapes:
            first = tuple(map(tuple, shape[0])) if isinstance(shape[0], list) else shape[0]
            key = (type(shape).__name__, first, *shape[1:])
            number = self._numbers.setdefault(key, len(self.shapes))
            if number == len(self.shapes):
                self.shapes.append(_rounded(key))
            if runs and runs[-2] + runs[-1] == number:
                runs[-1] += 1
            else:
                runs += [number, 1]
        return runs


def _rounded(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_rounded(item) for item in value]
    return value if isinstance(value, str | int) else round(float(value), 3)


def plain_values(values: Iterable[float]) -> list[float | None]:
    """Return action values as JSON can hold them. None marks an action that is never chosen."""
    largest = 1e300
    return [
        None if value != value else min(max(float(value), -largest), largest) for value in values
    ]
