"""2048."""

from games.g2048.game import Game2048
from games.g2048.links import from_link, to_link

GAME = Game2048

__all__ = ["Game2048", "from_link", "to_link"]
