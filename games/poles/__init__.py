"""Pole balancing."""

from games.poles.game import Poles

GAME = Poles

__all__ = ["Poles"]
