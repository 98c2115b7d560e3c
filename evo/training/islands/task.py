"""The task of running the loop for one island, for several generations in a row."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from evo.backends.inline import InlineBackend
from evo.backends.task import WorkerContext
from evo.backends.worker import TaskCache
from evo.config.schema import Config
from evo.evaluation.evaluator import Evaluator
from evo.store.checkpoint import Population
from evo.training.loop import evolve
from evo.training.parts import Parts
from evo.training.report import Progress, Report
from games.core.contract import Array


class Epoch(NamedTuple):
    """Generations of one island, with no migration between them."""

    island: int
    generations: range
    population: Population
    """Before the first of them. Its last generation is only needed as the start of a run."""
    migrants: Mapping[str, Array] | None
    """Those that arrive before the first of them."""
    row: Mapping[str, float]
    """The latest values of the columns that the schedule reads."""
    is_watched: bool
    """Whether someone waits for each generation, with all that it has measured."""


class EpochResult(NamedTuple):
    """What an epoch gives."""

    reports: list[Report]
    """Their seconds, steps and evaluations count from the start of the epoch."""
    population: Population


def run_epoch(config: Config, epoch: Epoch, evaluator: Evaluator) -> EpochResult:
    """Breed an epoch here, and have `evaluator` play its episodes."""
    parts = Parts(
        config, epoch.population, evaluator, lambda: epoch.row, epoch.island, epoch.is_watched
    )
    if epoch.migrants is not None:
        # It gets copies, for it may write to them later, and the epoch may be run again.
        parts.algorithm.take_in({name: np.array(one) for name, one in epoch.migrants.items()})
    start = Progress(epoch.generations.start, seconds=0, steps=0, evaluations=0)
    reports, population = [], epoch.population
    for report, latest in evolve(
        parts, start, lambda now: now.generations == epoch.generations.stop
    ):
        reports.append(report)
        population = latest
    if not epoch.is_watched:
        population = dataclasses.replace(population, measures=None, lineage=None)
    return EpochResult(reports, population)


class EpochTask:
    """A backend's task, whose batches are epochs. A worker needs no file for them."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._rollouts = TaskCache(config.backend.timeout)
        self._evaluator = Evaluator(
            InlineBackend(self._rollouts, 1), config.scorer, tries_out=False
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return EpochTask, (self._config,)

    def prepare(self, context: WorkerContext) -> str:
        """Prepare the players of the first generation. Return a warning, or ""."""
        rollouts = map(self._evaluator.rollout_of, self._config.first_players)
        warnings = [self._rollouts.on(context.gpu).perform(one, None, 1, None) for one in rollouts]
        return next(filter(None, warnings), "")

    def run(self, batch: Epoch, context: WorkerContext) -> EpochResult:
        """Breed and play an epoch on the given cores, or play it on the given GPU."""
        backend = InlineBackend(self._rollouts.on(context.gpu), context.cores)
        return run_epoch(self._config, batch, self._evaluator.on(backend))

    def rest(self) -> None:
        """Close the games' states."""
        self._rollouts.rest()

    def close(self) -> None:
        """Stop playing. An epoch then ends with the generation that is under way."""
        self._rollouts.close()
