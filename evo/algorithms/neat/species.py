"""Sorts genomes into species, and shares out the next generation among those."""

from typing import NamedTuple

import numpy as np

from evo.algorithms.neat.editing import count_links
from evo.algorithms.neat.sketches import Sketches, least_differences, sketches_of
from evo.nets.topology.layout import WEIGHT, Shape, innovation, link_at
from games.core.contract import Array
from games.jit.kernel import trusted_kernel


class Measure(NamedTuple):
    """How far apart two genomes are, and how far they may be within a species."""

    disjoint: float
    weight: float
    threshold: float


def assign(shape: Shape, measure: Measure, models: Array, genomes: Array) -> tuple[Array, Array]:
    """Put each genome in the first species whose model is near enough, or else found one with it.

    Return each genome's species, as an index that goes on past the `models` for new ones, and the
    indices of the genomes that have founded those.
    """
    species, founders = np.zeros((2, len(genomes)), np.int64)
    sketches = sketches_of(shape, models, genomes)
    count = _assign(shape, measure, models, genomes, sketches, species, founders)
    return species, founders[:count]


@trusted_kernel
def _assign(
    shape: Shape,
    measure: Measure,
    models: Array,
    genomes: Array,
    sketches: Sketches,
    species: Array,
    founders: Array,
) -> int:
    old = count = len(models)
    for number in range(len(genomes)):
        found = 0
        while found < count:
            row = found if found < old else old + founders[found - old]
            unmatched, gap = least_differences(sketches, old + number, row)
            if measure.disjoint * unmatched + measure.weight * gap < measure.threshold:
                model = models[row] if row < old else genomes[row - old]
                if _is_near(shape, measure, genomes[number], model):
                    break
            found += 1
        if found == count:
            founders[count - old] = number
            count += 1
        species[number] = found
    return count - old


@trusted_kernel
def _is_near(shape: Shape, measure: Measure, one: Array, other: Array) -> bool:
    """Compare the distance of the paper's equation 1, with N = 1, to the threshold."""
    count, other_count = count_links(one, shape), count_links(other, shape)
    index = other_index = matches = 0
    gaps = 0.0
    while index < count and other_index < other_count:
        link, other_link = link_at(shape, index), link_at(shape, other_index)
        number, other_number = innovation(one, link), innovation(other, other_link)
        if number == other_number:
            matches += 1
            gaps += abs(one[link + WEIGHT] - other[other_link + WEIGHT])
        elif measure.disjoint * (index + other_index - 2 * matches) >= measure.threshold:
            return False
        index += number <= other_number
        other_index += other_number <= number
    unmatched = count + other_count - 2 * matches
    return (
        measure.disjoint * unmatched + measure.weight * gaps / max(matches, 1) < measure.threshold
    )


def shares_of(merits: Array, total: int) -> Array:
    """Return whole numbers that add up to `total`, in proportion to `merits`. One must be > 0."""
    exact = total * merits / merits.sum()
    shares: Array = np.floor(exact).astype(np.int64)
    shares[np.argsort(shares - exact, kind="stable")[: total - shares.sum()]] += 1
    return shares
