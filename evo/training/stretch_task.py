"""The task of breeding and playing one population for several generations in a row."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evo.backends.task import Workplace
from evo.config.schema import Config
from evo.rollout.arena import ArenaOnWorker, Venue
from evo.rollout.play_task import PlayTask
from evo.store.checkpoint import Population
from evo.training.generations import Lineage, Progress, Report, restore
from games.contract import Array


class Stretch(NamedTuple):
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


class StretchResult(NamedTuple):
    """What a stretch gives."""

    reports: list[Report]
    """Their seconds and steps count from the start of the stretch."""
    population: Population


def play_stretch(config: Config, stretch: Stretch, venue: Venue) -> StretchResult:
    """Breed a stretch here, and play its episodes at `venue`."""
    algorithm = restore(config, stretch.population, stretch.island)
    if stretch.migrants is not None:
        # It gets copies, for it may write to them later, and the stretch may be played again.
        algorithm.take_in({name: np.array(array) for name, array in stretch.migrants.items()})
    lineage = Lineage(config, algorithm, stretch.population, venue)
    start = Progress(stretch.generations.start, seconds=0, steps=0)
    reports, population = [], stretch.population
    end = stretch.generations.stop
    generations = lineage.play(start, lambda reached: reached.generations == end, stretch.row)
    for report, latest in generations:
        reports.append(report)
        population = latest
    if not stretch.is_watched:
        population = dataclasses.replace(population, measures=None)
    return StretchResult(reports, population)


class StretchTask:
    """Its pieces are stretches. A worker needs no file for them."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._episodes = PlayTask(config.player, config.scorer)

    def prepare(self, timeout: float) -> str:
        """As `PlayTask.prepare`."""
        return self._episodes.prepare(timeout)

    def run(self, piece: Stretch, place: Workplace) -> StretchResult:
        """Breed and play a stretch on the place's cores."""
        return play_stretch(self._config, piece, ArenaOnWorker(self._episodes, place))

    def rest(self) -> None:
        """As `PlayTask.rest`."""
        self._episodes.rest()

    def close(self) -> None:
        """As `PlayTask.close`. A stretch then ends with the generation that is under way."""
        self._episodes.close()
