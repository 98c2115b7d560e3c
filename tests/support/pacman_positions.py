"""Pac-Man positions that are set up by hand."""

import numpy as np

from evo.rollout.episode import Episode
from games.core.replay import opening, replay
from games.pacman import PacMan
from games.pacman.levels import NEVER
from games.pacman.state import ROAMING, WAITING
from tests.support.players import build_player

UP, RIGHT, DOWN, LEFT = range(4)
SMALL_MAZE = """small.txt
###=#####
#o..G..o#
#.#.#.#.#
=..F...._
#.###.#.#
#..P..#.#
###=#####
"""


class Position:
    """The opening of a level, without ghost noise. Cells are (column, row)."""

    def __init__(self, level=1, seed=0, **settings):
        self.game = PacMan(**{"ghost_noise": 0, **settings})
        self.tables, self.cells = self.game.tables(), self.game.layout.tiles
        self.state = opening(self.game, self.tables, seed)
        self.scene, self.ghosts = self.state.scene, self.state.scene.ghosts
        if level > 1:
            self.scene.level = level - 1
            self.clear_level()

    def clear_level(self):
        self.keep_food(self.cells[self.tables.next[self.scene.tile, LEFT]])
        return self.step(LEFT)

    def keep_food(self, *dots, energizers=()):
        """Leave only these."""
        self.state.food[:] = 0
        for kind, cells in ((1, dots), (2, energizers)):
            self.state.food[[self.cells.index(cell) for cell in cells]] = kind
        self.scene.left = len(dots) + len(energizers)
        return self

    def alone(self, *energizers):
        """Shut all ghosts in, and take all food but a far dot. No clock will ring."""
        for ghost in self.ghosts:
            ghost.mode, ghost.due = WAITING, NEVER
        self.scene.waiting, self.scene.switch_at = 4, NEVER
        self.keep_food((26, 29), energizers=energizers).scene.left = 200
        return self

    def pacman(self, cell, heading=LEFT):
        self.scene.tile, self.scene.heading = self.cells.index(cell), heading
        return self

    def ghost(self, number, cell, heading, wait=1, scared=False):
        ghost = self.ghosts[number]
        ghost.tile, ghost.heading, ghost.mode = self.cells.index(cell), heading, ROAMING
        ghost.due, ghost.scared = self.scene.now + wait, scared
        return self

    def where(self, number=None):
        return self.cells[(self.scene if number is None else self.ghosts[number]).tile]

    def step(self, *actions):
        played, alive = replay(self.game, self.tables, self.state, actions)
        assert played == len(actions)
        return alive

    def pace(self, until):
        """Walk left and right until a condition holds. Return the frame when the step began."""
        for action in [LEFT, RIGHT] * 2000:
            began = int(self.scene.now)
            self.scene.starves_at = NEVER
            self.step(action)
            if until():
                return began
        raise AssertionError("It never happened.")

    def seen_by(self, genome=None, **sections):
        """Return an episode at this position, for an agent or an observer."""
        player = build_player({"game": {"name": "pacman", **self.game.settings}, **sections})
        episode = Episode(player, np.zeros(player.genes, "f4") if genome is None else genome, 0)
        episode.state = self.state
        return episode
