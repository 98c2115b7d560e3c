"""Othello."""

from games.othello.game import Othello

GAME = Othello

__all__ = ["Othello"]
