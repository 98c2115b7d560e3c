"""What an evaluator is asked for, and what it gives."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from evo.algorithms.recipes.recipe import Genomes
from evo.policies.base import Individual, Player
from evo.rollout.stats import StatTable
from evo.rollout.sums import Sums
from games.core.contract import Array

T = TypeVar("T", covariant=True)
U = TypeVar("U")


class Request(NamedTuple):
    """Every genome is to play every seed."""

    player: Player
    genomes: Genomes
    """(genomes, genes)."""
    seeds: Array
    opponents: Sequence[Individual] = ()
    """Opponents of the player's own kind, beside those that it has."""
    statistics: Array | None = None
    """In place of the player's own."""
    generation: int = 0
    """It decides the draws of the parts around the evaluator."""
    first_episode: int = 0
    """How many seeds count as played before it. Variants of a game take their turns by that."""
    cells: Mapping[str, float] = {}
    """What is to be added to a generation's row of the history. The result hands it on."""
    needs_stats: bool = True
    """Whether each episode's stats will be read. If not, the result may have only their sums."""


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """The episodes of a request."""

    request: Request
    measured: Array | Sums
    """The `measures`, or else their `sums`."""
    steps: int
    skipped_steps: int
    """How many of the steps were counted without being played."""
    values: Array | None = None
    """The fitness of each episode (genomes, seeds), once that is known."""
    fitness: Array = dataclasses.field(default_factory=lambda: np.zeros(0))
    """The fitness of each genome (genomes,), once that is known."""
    cells: Mapping[str, float] = dataclasses.field(default_factory=dict)
    """Those of the request, and any that the parts around the evaluator have added."""

    @property
    def measures(self) -> Array:
        """(genomes, seeds, measures): the game's stats, and then whatever else was measured."""
        assert not isinstance(self.measured, Sums), "The request did not ask for the stats."
        return self.measured

    @property
    def sums(self) -> Sums:
        """What the history needs of the stats."""
        measured = self.measured
        return (
            measured if isinstance(measured, Sums) else Sums.of(self.request.player.game, measured)
        )

    @functools.cached_property
    def stats(self) -> StatTable:
        """Each stat by its name: (genomes, seeds)."""
        return StatTable(self.request.player.game.stats, self.measures)

    @property
    def statistics(self) -> Array:
        """Those that its genomes have played with."""
        given = self.request.statistics
        return self.request.player.statistics if given is None else given


def joined(results: Sequence[Result], axis: int) -> Result:
    """Return the evaluator's results as one: of more genomes for axis 0, or of more seeds for 1."""
    values = [result.values for result in results if result.values is not None]
    return Result(
        results[0].request,
        measured=np.concatenate([result.measures for result in results], axis),
        steps=sum(result.steps for result in results),
        skipped_steps=sum(result.skipped_steps for result in results),
        values=np.concatenate(values, axis) if values else None,
    )


@dataclasses.dataclass(frozen=True)
class Pending(Generic[T]):
    """Work that the workers are doing, while the caller goes on."""

    result: Callable[[], T]
    """Waits for it. Call it once."""
    cancel: Callable[[], None] = lambda: None
    """Has no more of it begun."""

    def then(self, function: Callable[[T], U]) -> "Pending[U]":
        """Return the same work, whose result goes through `function`."""
        return Pending(lambda: function(self.result()), self.cancel)


class Evaluates(Protocol):
    """The evaluator, or a part around it."""

    def submit(self, request: Request) -> Pending[Result]:
        """Start the episodes of a request."""
