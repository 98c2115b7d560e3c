"""Whole games, step by step against the plain version."""

import random

import numpy as np
import pytest

import evo
from evo.config.players import with_rules
from evo.rollout.episode import Episode
from games.pacman.rules import begin_level
from tests.support.pacman_positions import SMALL_MAZE
from tests.support.plain_pacman import PlainPacMan
from tests.support.runs import ROOT

MODES = ("roaming", "eaten", "waiting", "leaving", "reviving")


def play_both(seed, recklessness, first_level=1, **rules):
    """The champion plays, so that games go far. Some of its moves are replaced at random."""
    champion = evo.load(ROOT / "experiments/champions/pacman_evolved.npz")
    player, rng = with_rules(champion.player, rules, ""), random.Random(seed)
    game, cells = player.game, player.game.layout.tiles
    episode = Episode(player, champion.genome, seed)
    plain = PlainPacMan(game.layout.rows, seed, game.levels, game.ghost_noise)
    scene = episode.state.scene
    if first_level > 1:
        scene.level = plain.level = first_level - 1
        begin_level(episode.state, player.tables)
        plain.next_level()
    while episode.alive:
        assert episode.legal() == sorted(plain.exits(plain.cell))
        action = rng.choice(episode.legal()) if rng.random() < recklessness else episode.choice()
        assert episode.step(action) == plain.step(action)
        assert episode.stats() == {name: getattr(plain, name) for name in game.stats}
        assert cells[scene.tile] == plain.cell
        ghosts = [(cells[g.tile], MODES[g.mode], g.scared, g.heading) for g in scene.ghosts]
        assert ghosts == [(g.cell, g.mode, g.scared, g.heading) for g in plain.ghosts]
    assert {cells[tile] for tile in np.flatnonzero(episode.state.food)} == set(plain.food)
    return plain


@pytest.mark.parametrize(("seed", "recklessness"), [(1, 1), (2, 0.3), (3, 0.05), (2**32 - 1, 0)])
def test_the_classic_maze(seed, recklessness):
    assert play_both(seed, recklessness).deaths >= 3


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0, 0.5])
def test_a_maze_with_dead_ends_through_every_level(noise):
    games = [
        play_both(first, 0.02, first, maze=SMALL_MAZE, levels=23, ghost_noise=noise)
        for first in (1, 1, *range(1, 24))
    ]
    assert sum(game.ghosts_eaten for game in games) > 10
    assert max(game.level for game in games) == 23
