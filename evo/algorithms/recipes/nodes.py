"""How a node of a cluster keeps the survivors, so that it needs only each generation's recipe.

A node builds the new survivors from the ones before, as the driver does. So it has nothing that the
driver lacks, and one that has missed a generation is simply sent them whole.
"""

import dataclasses
import threading
from typing import NamedTuple

from evo.algorithms.recipes.recipe import Genomes, Parents, Recipe
from evo.backends.cores import usable_cores
from evo.backends.task import NotHeldError


class Abridged(NamedTuple):
    """A generation without any genes. Both its recipes lack their parents."""

    recipe: Recipe
    survivors: str
    """The name of its parents."""
    earlier: str
    """The name of theirs."""
    recipe_of_survivors: Recipe


def abridged(genomes: Genomes) -> Abridged | None:
    """Return a generation without its parents' genes, if a node may be able to build those."""
    if not isinstance(genomes, Recipe) or genomes.parents.origin is None:
        return None
    earlier, origin = genomes.parents.origin
    return (
        Abridged(genomes.without_parents(), genomes.parents.name, earlier, origin)
        if earlier
        else None
    )


class HeldSurvivors:
    """The latest survivors of each run that a node plays for. Several threads may call it."""

    def __init__(self) -> None:
        self._by_run: dict[str, Parents] = {}
        self._most = usable_cores() + 1  # A sweep has up to one job for each core.
        self._lock = threading.Lock()

    def completed(self, sent: Genomes | Abridged, run: str) -> Recipe:
        """Return a generation with its parents. Raise NotHeldError if they must be sent whole."""
        with self._lock:
            if isinstance(sent, Abridged):
                recipe = dataclasses.replace(sent.recipe, parents=self._parents_of(sent, run))
            else:
                recipe = Recipe.of(sent)
            if recipe.parents.name:
                self._by_run.pop(run, None)  # The latest to be used comes last.
                self._by_run[run] = recipe.parents
                if len(self._by_run) > self._most:
                    del self._by_run[next(iter(self._by_run))]
        return recipe

    def _parents_of(self, sent: Abridged, run: str) -> Parents:
        held = self._by_run.get(run)
        if held is None or held.name not in (sent.survivors, sent.earlier):
            raise NotHeldError
        if held.name == sent.survivors:
            return held
        recipe = dataclasses.replace(sent.recipe_of_survivors, parents=held)
        return Parents.surviving(recipe, sent.survivors)
