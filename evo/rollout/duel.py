"""What an episode's seed decides in a game of two players: the side, the opponent and the noise.

Two seeds in a row, from an even one, meet one opponent with both sides. The next two meet the next.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evo.policies.base import Player
from games.contract import Array, Record, Stats, new_record
from games.errors import InputError
from games.kernel import kernel
from games.rng import draw, random_below
from games.two_players import TwoPlayerGame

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
    if not isinstance(game, TwoPlayerGame) or game.noise or len(seeds) < _REPEATS * kinds:
        return False
    rows = np.column_stack([np.asarray(seeds, np.int64) % kinds, *stats.values()])
    return len(np.unique(rows, axis=0)) == kinds


def rivals_of(player: Player, seeds: Array, twins: Array | None) -> Iterator[Rivals]:
    """Yield a player's opponents, and then `twins`: genomes of its own kind that it also meets."""
    groups = [(opponent.player, opponent.genome[None]) for opponent in player.opponents]
    if twins is not None:
        groups.append((player, twins))
    total = sum(len(genomes) for _, genomes in groups)
    if len(seeds) and not total:
        raise InputError(f"game={player.game.name} has two players. Name one with opponent=.")
    numbers = opponent_numbers(seeds, max(total, 1))
    for kind, genomes in groups:
        is_theirs = (numbers >= 0) & (numbers < len(genomes))
        yield Rivals(kind, genomes, np.where(is_theirs, numbers, -1))
        numbers = numbers - len(genomes)


@kernel
def side_of(seed: int) -> int:
    """Return the side that the genome plays."""
    return int(np.int64(seed) & 1)


@kernel
def rival_seed(seed: int) -> int:
    """Return what the opponent is told that the episode's seed is."""
    return seed ^ _RIVAL_MARK


def new_dice(game: TwoPlayerGame) -> Record:
    """Return the record that decides which moves are random."""
    dice = new_record([("noise", np.float64), ("rng", np.uint64)])
    dice.noise = game.noise
    return dice


@kernel
def seed_dice(dice: Record, seed: int) -> None:
    """Seed the dice for an episode."""
    dice.rng = np.uint64(seed) + _NOISE_MARK


@kernel
def is_noisy(dice: Record) -> bool:
    """Draw whether the next move is a random one."""
    return bool(draw(dice) < dice.noise * 2**32)


@kernel
def random_move(dice: Record, legal: Array) -> int:
    """Draw one of the legal actions, or return −1 if there is none."""
    count = 0
    for is_legal in legal:
        count += 1 if is_legal else 0
    wanted = random_below(dice, max(count, 1))
    for action in range(len(legal)):
        wanted -= 1 if legal[action] else 0
        if wanted < 0:
            return action
    return -1
