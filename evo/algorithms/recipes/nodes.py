"""How a node of a cluster keeps the survivors, so that it needs only each generation's recipe.

A node builds the new survivors from the ones before, as the driver does. So it has nothing that the
driver lacks, and one that has missed a generation is simply sent them whole.
"""

import dataclasses
import threading

from evo.algorithms.recipes.recipe import Genomes, Parents, Recipe
from evo.backends.cores import usable_cores
from evo.backends.task import NotHeldError


def abridged(genomes: Genomes) -> Recipe | None:
    """Return a generation without its parents' genes, if a node may be able to build those."""
    if not isinstance(genomes, Recipe):
        return None
    parents = genomes.parents
    if parents.origin is None or not parents.origin.parents.name:
        return None
    named = Parents(parents.shape, parents.name, parents.family)
    named.origin = parents.origin
    return dataclasses.replace(genomes, parents=named)


class HeldSurvivors:
    """The latest survivors of each run that a node plays for. Several threads may call it."""

    def __init__(self) -> None:
        self._by_family: dict[str, Parents] = {}
        self._most = usable_cores() + 1  # A sweep has up to one job for each core.
        self._lock = threading.Lock()

    def completed(self, genomes: Genomes) -> Recipe:
        """Return a generation with its parents. Raise NotHeldError if they must be sent whole."""
        recipe = Recipe.of(genomes)
        sent = recipe.parents
        if not sent.name:
            return recipe
        with self._lock:
            held = self._by_family.get(sent.family)
            if held is not None and held.name == sent.name:
                parents = held
            elif sent.is_here:
                parents = sent
            elif held is not None and sent.origin and held.name == sent.origin.parents.name:
                origin = dataclasses.replace(sent.origin, parents=held)
                parents = Parents.surviving(origin, sent.name)
            else:
                raise NotHeldError
            self._by_family.pop(sent.family, None)  # The latest to be used comes last.
            self._by_family[sent.family] = parents
            if len(self._by_family) > self._most:
                del self._by_family[next(iter(self._by_family))]
        return recipe if parents is sent else dataclasses.replace(recipe, parents=parents)
