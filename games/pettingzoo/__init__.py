"""PettingZoo's environments for two players."""

from games.pettingzoo.game import PettingZoo

GAME = PettingZoo

__all__ = ["PettingZoo"]
