"""Tetris."""

from games.tetris.game import Tetris

GAME = Tetris

__all__ = ["Tetris"]
