"""PettingZoo's turn-based environments for two players."""

from games.pettingzoo.game import PettingZoo

GAME = PettingZoo

__all__ = ["PettingZoo"]
