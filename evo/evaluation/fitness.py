"""The part around the evaluator that turns stats into fitness."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from evo.evaluation.request import Evaluates, Pending, Request, Result
from games.core.contract import Array, Stats


class EpisodeFitness(Protocol):
    """From stats to a finite number for each episode: (genomes, episodes)."""

    def __call__(self, stats: Stats) -> Array: ...

    def checked(self, values: Array, stats: Stats) -> Array:
        """Return what the workers have worked out for these stats, unless it is not finite."""


@dataclasses.dataclass(frozen=True)
class Fitness:
    """Fills in the `values` and the `fitness` of each result."""

    evaluator: Evaluates
    of_episodes: EpisodeFitness
    aggregate: Callable[[Array], Array]
    """From the fitness of each episode to that of each genome."""

    def submit(self, request: Request) -> Pending[Result]:
        """Start the episodes of a request."""
        return self.evaluator.submit(request).then(self.scored)

    def scored(self, result: Result) -> Result:
        """Return a result with its fitness."""
        if result.values is None:
            values = self.of_episodes(result.stats)
        else:
            values = self.of_episodes.checked(result.values, result.stats)
        return dataclasses.replace(result, values=values, fitness=self.aggregate(values))


def joined(results: Sequence[Result], axis: int) -> Result:
    """Return the evaluator's results as one: of more genomes for axis 0, or of more seeds for 1."""
    values = [result.values for result in results if result.values is not None]
    return Result(
        results[0].request,
        measures=np.concatenate([result.measures for result in results], axis),
        steps=sum(result.steps for result in results),
        skipped_steps=sum(result.skipped_steps for result in results),
        values=np.concatenate(values, axis) if values else None,
    )
