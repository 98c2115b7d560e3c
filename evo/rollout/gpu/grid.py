"""How many warps a launch has, and how they share out its episodes."""

import math
from typing import NamedTuple

from evo.backends.gpu import WARP, Gpu

_RESERVED_BYTES = 1024  # The driver takes so much shared memory for each block.
_MOST_SHARED_BYTES = 48 * 1024  # For one block.
_SCHEDULERS = 4  # In a multiprocessor. With fewer warps than this, some of it is idle.


class Tuning(NamedTuple):
    """What decides the speed, and never a result. `python -m experiments.gpu tune` varies each."""

    warps_each: int = 8
    """For each multiprocessor. More would hide waits, but crowd the states out of its cache."""
    team: int = 8
    """The most threads that start together on one genome."""
    shared_share: float = 0.75
    """The most of a multiprocessor's shared memory that holds genomes. The rest is its cache."""
    seconds: float = 0.25
    """How long a launch lasts before its episodes pause."""


class Grid(NamedTuple):
    """The threads of a launch."""

    warps: int
    width: int
    """The threads in each warp."""
    team: int
    places: int
    shared_bytes: int
    """For each warp."""
    shared_share: float
    """Of each multiprocessor."""


def grid_for(
    gpu: Gpu, tuning: Tuning, genomes: int, seeds: int, place_bytes: int, most_threads: int
) -> Grid:
    """Return the grid for a job. `place_bytes` is 0 unless warps hold genomes in shared memory.

    A small job is spread thinly, over narrow warps, since a warp's threads wait for each other.
    """
    for warps_each in (tuning.warps_each, min(tuning.warps_each, _SCHEDULERS)):
        warps = min(warps_each * gpu.multiprocessors, most_threads)
        widest = min(WARP, most_threads // warps)
        team = min(tuning.team, math.ceil(genomes * seeds / warps), seeds, widest)
        claims_each = math.ceil(seeds / team)
        team, claims = math.ceil(seeds / claims_each), genomes * claims_each
        teams = math.ceil(claims / warps)
        width = min(teams * team, widest)
        room = tuning.shared_share * gpu.shared_bytes / warps_each - _RESERVED_BYTES
        places = min(teams, width, max(int(min(room, _MOST_SHARED_BYTES)) // (place_bytes or 1), 1))
        if places * team >= width - team:
            break
    shared_bytes = places * place_bytes
    share = min(warps_each * (shared_bytes + _RESERVED_BYTES) / gpu.shared_bytes, 1)
    return Grid(math.ceil(claims / teams), width, team, places, shared_bytes, share)
