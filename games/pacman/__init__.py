"""Pac-Man."""

from games.pacman.game import PacMan

GAME = PacMan

__all__ = ["PacMan"]
