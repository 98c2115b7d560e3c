"""Refuses a run that cannot fit in memory."""

import contextlib
import math
from pathlib import Path

import psutil

from evo.policies.base import Player
from games.core.errors import InputError

# Bytes for each gene, at the peak of a run. tests/algorithms/test_memory.py measures them.
_FOR_EACH_HELD = 40  # Two generations, their survivors, the last checkpoint, and working copies.
_FOR_EACH_ARCHIVED = 20
_FOR_THE_RUN = 250  # A mean, and its moments or its covariance, with copies.
_STAT_COPIES = 3
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def bytes_per_genome(episodes: int, player: Player, share_held: float = 1) -> int:
    """Return about how much memory a run needs for each member of its population."""
    genome_bytes = math.ceil(share_held * _FOR_EACH_HELD * player.genes)
    stat_bytes = 8 * episodes * player.measures
    return genome_bytes + stat_bytes * _STAT_COPIES


def require_memory(
    pop: int,
    islands: int,
    episodes: int,
    player: Player,
    held: int,
    archived: int = 0,
    growth: int = 1,
) -> None:
    """Raise InputError if so many populations would not fit.

    Each holds the genes of so many of its members, and of `archived` more genomes. Its largest
    generation has `growth` times `pop`.
    """
    each = bytes_per_genome(episodes, player, held / pop) * islands * growth
    once = (_FOR_THE_RUN + _FOR_EACH_ARCHIVED * archived * islands) * player.genes
    limit = total_memory()
    if once + pop * each > limit:
        most = (limit - once) // each
        fits = f"pop to {most:,} at most, or " if most >= 2 else ""
        fits = f"algo.bins or algo.cells, {fits or 'or '}" if archived else fits
        size = f"pop={pop}" if islands == 1 else f"pop={pop} on islands={islands}"
        if growth > 1:
            size, fits = f"{size}, doubled to {pop * growth:,},", f"algo.doublings, {fits or 'or '}"
        other = (
            " algo=es and algo=ars keep no genomes, and a GA only its survivors." if held else ""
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
