"""Any Gymnasium environment as a game. Gymnasium itself is imported only when one is made."""

from games.gym.game import Gym

GAME = Gym

__all__ = ["Gym"]
