"""Young and Tian's five miniature Atari games."""

from games.minatar.game import MinAtar

GAME = MinAtar

__all__ = ["MinAtar"]
