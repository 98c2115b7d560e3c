"""A robot in a deceptive maze."""

from games.maze.game import Maze

GAME = Maze

__all__ = ["Maze"]
