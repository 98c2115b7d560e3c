"""Refuses a run that cannot fit in memory."""

import contextlib
from pathlib import Path

import psutil

from evo.policies.base import Player
from games.errors import InputError

_GENOME_COPIES = 4  # two generations, and the survivors with their checkpoint
_BYTES_PER_GENE_WITH_SEEDS = 200  # the table of noise, the mean and Adam's arrays, with copies
_STAT_COPIES = 3
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def bytes_per_genome(episodes: int, player: Player, sends_seeds: bool = False) -> int:
    """Return about how much memory a run needs for each member of its population."""
    genome_bytes = 0 if sends_seeds else 4 * player.genes
    stat_bytes = 8 * episodes * player.measures
    return genome_bytes * _GENOME_COPIES + stat_bytes * _STAT_COPIES


def require_memory(
    pop: int, islands: int, episodes: int, player: Player, sends_seeds: bool = False
) -> None:
    """Raise InputError if so many populations of this size would not fit."""
    each = bytes_per_genome(episodes, player, sends_seeds) * islands
    once = _BYTES_PER_GENE_WITH_SEEDS * player.genes if sends_seeds else 0
    limit = total_memory()
    if once + pop * each > limit:
        most = (limit - once) // each
        fits = f"pop to {most:,} at most, or " if most >= 2 else ""
        size = f"pop={pop}" if islands == 1 else f"pop={pop} on islands={islands}"
        other = (
            "" if sends_seeds else " algo=ars, and algo=es with algo.noise=table, keep no genomes."
        )
        raise InputError(
            f"{size} with {player.genes:,} genes and episodes={episodes} needs about "
            f"{(once + pop * each) // 10**9:,} GB of memory, and there are {limit / 1e9:.1f}. "
            f"Lower {fits}the net's size or episodes.{other}"
        )


def total_memory() -> int:
    """Return the memory of this machine, or of the container if that has less."""
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)
