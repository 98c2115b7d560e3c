"""Snake."""

from games.snake.game import Snake

GAME = Snake

__all__ = ["Snake"]
