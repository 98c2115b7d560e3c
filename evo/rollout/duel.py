"""What an episode's seed decides in a game of two players: the side, the opponent and the noise.

Two seeds in a row, from an even one, meet one opponent with both sides. The next two meet the next.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evo.policies.base import Player
from games.core.contract import Array, Game, Record, Stats, new_record
from games.core.errors import InputError
from games.core.rng import draw, random_below
from games.jit.kernel import trusted_kernel

_RIVAL_MARK = 0x5BD1E995  # Any number but 0 keeps an opponent's draws apart from the player's.
_REPEATS = 5  # So many games with the same stats are no coincidence.
_NOISE_MARK = np.uint64(1 << 62)


class Rivals(NamedTuple):
    """Some opponents that one kind of player stands for."""

    player: Player
    genomes: Array
    """(any, genes)."""
    pairing: Array
    """int64 (seeds,): which of the genomes each episode is against, or −1 for none of them."""


def opponent_numbers(seeds: Array, opponents: int) -> Array:
    """Return which of so many opponents each episode is against."""
    return np.asarray(seeds, np.int64) // 2 % opponents


def only_repeats(player: Player, seeds: Array, stats: Stats) -> bool:
    """Return whether many episodes were one and the same game for each opponent and side.

    That happens without noise, if neither the game nor a player has any chance in it.
    """
    game = player.game
    kinds = 2 * len(player.opponents)
    if not kinds or game.random_move_share or len(seeds) < _REPEATS * kinds:
        return False
    rows = np.column_stack([np.asarray(seeds, np.int64) % kinds, *stats.values()])
    return len(np.unique(rows, axis=0)) == kinds


def rivals_of(player: Player, seeds: Array) -> Iterator[Rivals]:
    """Yield a player's opponents. Those in a row that differ only in genome come together."""
    if len(seeds) and not player.opponents:
        raise InputError(f"game={player.game.name} has two players. Name one with opponent=.")
    numbers = opponent_numbers(seeds, max(len(player.opponents), 1))
    for kind, opponents in itertools.groupby(player.opponents, lambda one: one.player):
        genomes = np.array([one.genome for one in opponents])
        is_theirs = (numbers >= 0) & (numbers < len(genomes))
        yield Rivals(kind, genomes, np.where(is_theirs, numbers, -1))
        numbers = numbers - len(genomes)


@trusted_kernel
def side_of(seed: int) -> int:
    """Return the side that the genome plays."""
    return int(np.int64(seed) & 1)


@trusted_kernel
def rival_seed(seed: int) -> int:
    """Return what the opponent is told that the episode's seed is."""
    return seed ^ _RIVAL_MARK


def new_noise(game: Game) -> Record:
    """Return the record that decides which moves are random."""
    rng = new_record([("noise", np.float64), ("rng", np.uint64)])
    rng.noise = game.random_move_share
    return rng


@trusted_kernel
def seed_noise(rng: Record, seed: int) -> None:
    """Seed the generator for an episode."""
    rng.rng = np.uint64(seed) + _NOISE_MARK


@trusted_kernel
def is_noisy(rng: Record) -> bool:
    """Draw whether the next move is a random one."""
    return bool(draw(rng) < rng.noise * 2**32)


@trusted_kernel
def random_move(rng: Record, legal: Array) -> int:
    """Draw one of the legal actions, or return −1 if there is none."""
    count = 0
    for is_legal in legal:
        count += 1 if is_legal else 0
    wanted = random_below(rng, max(count, 1))
    for action in range(len(legal)):
        wanted -= 1 if legal[action] else 0
        if wanted < 0:
            return action
    return -1
