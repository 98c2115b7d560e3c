"""Short descriptions of genomes, which show at a glance that most pairs are far apart.

With a low threshold, each genome is compared with a thousand species. Walking along the links of
every pair would take far longer than their games.
"""

from typing import NamedTuple

import numpy as np

from evo.algorithms.neat.editing import count_links
from evo.nets.topology.layout import LINK_COUNT, WEIGHT, Shape, innovation, link_at
from games.core.bits import count_bits
from games.core.contract import Array
from games.core.rng import GAMMA
from games.jit.kernel import trusted_kernel

_SCATTER = GAMMA  # 2⁶⁴ over the golden ratio, for Fibonacci hashing.
_STEPS = 2048  # Weights are rounded to so many steps a unit, and clipped to fit 16 bits.
_LARGEST = 15.0
_VECTOR = 32  # Rows are a multiple of this long, so that vector code sums all of each.


class Sketches(NamedTuple):
    """Arrays with a row for each genome."""

    links: Array
    """How many it has."""
    parities: Array
    """64 bits, of which each link flips one."""
    wirings: Array
    """A hash of all its innovation numbers."""
    weights: Array
    """Whole numbers, for those can be summed in any order."""


def sketches_of(shape: Shape, *groups: Array) -> Sketches:
    """Return the sketches of some arrays of genomes, one array after another."""
    counts = np.concatenate([genomes[:, LINK_COUNT] for genomes in groups])
    width = int(np.fmin(np.nanmax(counts, initial=0), shape.max_links))
    sketches = Sketches(
        links=np.zeros(len(counts), np.int64),
        parities=np.zeros(len(counts), np.uint64),
        wirings=np.zeros(len(counts), np.uint64),
        weights=np.zeros((len(counts), width + -width % _VECTOR), np.int16),
    )
    first = 0
    for genomes in groups:
        _sketch(shape, genomes, sketches, first)
        first += len(genomes)
    return sketches


@trusted_kernel
def _sketch(shape: Shape, genomes: Array, sketches: Sketches, first: int) -> None:
    for number in range(len(genomes)):
        genome, row = genomes[number], first + number
        parity = wiring = np.uint64(0)
        for index in range(count_links(genome, shape)):
            link = link_at(shape, index)
            innovation_number = np.uint64(innovation(genome, link))
            parity ^= np.uint64(1) << ((innovation_number * _SCATTER) >> np.uint64(58))
            wiring = (wiring ^ (wiring >> np.uint64(32)) ^ innovation_number) * _SCATTER
            weight = min(max(genome[link + WEIGHT], -_LARGEST), _LARGEST)
            sketches.weights[row, index] = np.floor(_STEPS * weight)
        sketches.links[row] = count_links(genome, shape)
        sketches.parities[row], sketches.wirings[row] = parity, wiring


@trusted_kernel
def least_differences(sketches: Sketches, one: int, other: int) -> tuple[int, float]:
    """Return lower bounds of two genomes' unmatched links, and of the mean gap of their weights."""
    if sketches.wirings[one] != sketches.wirings[other]:
        return count_bits(sketches.parities[one] ^ sketches.parities[other]), 0.0
    weights, other_weights = sketches.weights[one], sketches.weights[other]
    steps = 0
    for index in range(len(weights)):
        steps += abs(weights[index] - other_weights[index])
    # Rounding may have added a step to each gap. A second allows for that of the exact sum.
    return 0, max(steps / max(sketches.links[one], 1) - 2, 0) / _STEPS
