"""The generations of one population, on the driver or on a worker.

The workers wait only for `tell` and `ask`. Validation is played meanwhile, and the next generation
is under way before the last one is described, shown or saved.
"""

import dataclasses
import time
from collections.abc import Callable, Generator, Mapping
from typing import Any, NamedTuple

import numpy as np

from evo.algorithms.base import Algorithm
from evo.config.columns import EPISODES_PLAYED, SOLVED
from evo.config.players import with_rules
from evo.config.schedule import PREFIX, blamed_on_schedule, part_of
from evo.config.schema import Config
from evo.rollout.arena import Playing, Venue
from evo.rollout.samples import Genomes, Samples, with_tail
from evo.rollout.stats import StatTable
from evo.store.checkpoint import Population
from evo.training.diagnostics import centre, training_cells
from evo.training.duels import twins_for
from evo.training.front import TradeOffs
from evo.training.race import Race, episodes_in
from evo.training.solving import Attempt, Examiner
from evo.training.validation import (
    Validating,
    Verdict,
    candidates_of,
    scored,
    selected_by,
    validation_venue,
)
from games.contract import Array
from games.errors import InputError
from games.hashing import is_own

_POSITION_COLUMNS = ("generation", "steps", "seconds")


class Progress(NamedTuple):
    """How far a run, or a part of one, has come."""

    generations: int
    seconds: float
    steps: int


class Report(NamedTuple):
    """All that is kept of one generation of one population."""

    reached: Progress
    cells: dict[str, float]
    """What training adds to its row of the history."""
    verdict: Verdict | None
    """None if it was not validated."""
    centre: Array | None
    """With islands, the mean genome, from which the diversity of the whole run follows."""
    attempt: Attempt | None
    """With `solve`, how its fittest genome did in the trials."""
    trade_offs: TradeOffs | None
    """With objectives, what its hypervolume follows from."""
    skipped_steps: int
    """How many of its steps were counted, but not played."""


class _Begun(NamedTuple):
    """A generation whose episodes are under way."""

    genomes: Genomes
    playing: Playing
    settings: dict[str, Any]
    """What the schedule has given for it."""
    race: Race | None = None
    """With `race`, `playing` is only the first round of this."""


class _Played(NamedTuple):
    """A generation whose episodes have ended."""

    measures: Array
    """Of the episodes that all its genomes have played: (pop, episodes, measures)."""
    stats: StatTable
    values: Array
    """The fitness in each of those episodes."""
    fitness: Array
    rounds: list[Array]
    """The measures of all its episodes."""
    cells: dict[str, float]
    """What its schedule and its race add to its row of the history."""


def restore(config: Config, population: Population, island: int = 0) -> Algorithm:
    """Return an island's algorithm. Nothing that it does will change `population`."""
    algorithm = config.new_algorithm(island=island)
    algorithm.state = population.state
    algorithm.state = snapshot(algorithm)
    return algorithm


def snapshot(algorithm: Algorithm) -> dict[str, Array]:
    """Return an algorithm's state as it is now.

    Ours replace their arrays and never write to them, so only a user's need to be copied.
    """
    if is_own(type(algorithm)):
        return {name: np.asarray(array) for name, array in algorithm.state.items()}
    return {name: np.array(array) for name, array in algorithm.state.items()}


class Lineage:
    """One population on its way through the generations.

    Args:
        config: The run's.
        algorithm: As it is after the generations that are done.
        opening: The population after those generations.
        venue: Where its episodes are played.
    """

    def __init__(
        self, config: Config, algorithm: Algorithm, opening: Population, venue: Venue
    ) -> None:
        self._config = config
        self._algorithm = algorithm
        self._opening = opening
        self._scale = opening.scale
        self._hall = opening.hall
        self._venue = venue
        self._validation_venue = validation_venue(config, venue)
        self._examiner = Examiner(config, venue)
        self._training: tuple[dict[str, Any], Venue] = ({}, venue)
        """The game settings that the schedule has last given, and where those are played."""

    def play(
        self, reached: Progress, is_over: Callable[[Progress], bool], row: Mapping[str, float]
    ) -> Generator[tuple[Report, Population], None, None]:
        """Go on from `reached` until `is_over`. Yield each generation, and what it leaves.

        `row` has the columns that the schedule reads. With any, only one generation may be played.
        """
        if is_over(reached):
            return
        config, algorithm = self._config, self._algorithm
        began = time.perf_counter() - reached.seconds
        following: _Begun | None = self._begin(reached.generations, row)
        try:
            while following:
                genomes, played = following.genomes, self._finish(following)
                following = None
                stats, fitness = played.stats, played.fitness
                trade_offs = self._tell(genomes, fitness, stats, played.measures)
                self._scale = config.player.scale_after(self._scale, played.measures)

                state = snapshot(algorithm)
                population = Population(state, genomes, fitness, played.measures, self._scale)
                validating = self._begin_validation(reached.generations, population, stats)
                # The next generation meets the hall, so it must wait for who joins that.
                verdict = self._enter_hall(validating) if validating and self._hall else None
                population = dataclasses.replace(population, hall=self._hall)
                diagnostics = algorithm.diagnostics()
                steps = reached.steps + sum(map(config.player.counted_steps, played.rounds))
                reached = Progress(reached.generations + 1, time.perf_counter() - began, steps)
                failure = None
                try:
                    if not is_over(reached):
                        following = self._begin(reached.generations, row)
                except Exception as error:
                    failure = error  # The generation that is done must be reported first.

                aligned = self._aligned(genomes)
                cells = training_cells(config.player.game, aligned, stats, played.values, fitness)
                attempt = self._attempt(population, reached.generations - 1)
                if attempt:
                    cells[SOLVED] = attempt.solver is not None
                report = Report(
                    reached=reached,
                    cells=self._with_diagnostics(cells | played.cells, diagnostics),
                    verdict=verdict or (validating.verdict() if validating else None),
                    centre=self._centre(aligned),
                    attempt=attempt,
                    trade_offs=trade_offs,
                    skipped_steps=sum(map(config.player.skipped_steps, played.rounds)),
                )
                yield report, population
                if failure:
                    raise failure
        finally:
            if following:
                following.playing.cancel()

    def _begin(self, generation: int, row: Mapping[str, float]) -> _Begun:
        config = self._config
        settings = config.schedule.at(generation, row)
        vars(self._algorithm).update(part_of(settings, "algo"))
        rules = part_of(settings, "game")
        if rules != self._training[0]:
            with blamed_on_schedule():
                player = with_rules(config.player, rules, f"{PREFIX}game.")
            self._training = (rules, self._venue.for_player(player))
        episodes = settings.get("episodes", config.run.episodes)
        genomes = with_tail(self._algorithm.ask_compactly(), self._scale)
        twins = twins_for(config, self._hall, genomes, generation, episodes)
        _, venue = self._training
        if config.run.race:
            race = Race(config, venue, genomes, generation, episodes, twins)
            return _Begun(genomes, race.playing, settings, race)
        seeds = config.training_seeds(generation, episodes)
        return _Begun(genomes, venue.start(genomes, seeds, twins), settings)

    def _finish(self, begun: _Begun) -> _Played:
        """Wait for a generation's episodes, and play the rest of its race."""
        played = begun.playing.result()
        stats, values = scored(self._config, played)
        cells = {PREFIX + key: value for key, value in begun.settings.items()}
        if begun.race:
            fitness, best_score, rounds = begun.race.finish(played, self._algorithm.places())
            cells |= {"score_best": best_score, EPISODES_PLAYED: episodes_in(rounds)}
        else:
            fitness, rounds = self._config.aggregate(values), [played.measures]
        return _Played(played.measures, stats, values, fitness, rounds, cells)

    def _enter_hall(self, validating: Validating) -> Verdict:
        """Wait for a validation, and add its best candidate to the hall."""
        assert self._hall is not None
        verdict = validating.verdict()
        best = verdict.best
        self._hall = self._hall.with_member(best.genome, best.generation, self._config.hall.size)
        if verdict.beats_champion:
            self._hall = self._hall._replace(champion=best.genome[None])
        return verdict

    def _centre(self, aligned: Genomes | None) -> Array | None:
        has_islands = self._config.run.islands > 1
        return centre(aligned[:]) if has_islands and aligned is not None else None

    def _aligned(self, genomes: Genomes) -> Genomes | None:
        """Return the genes whose spread is the diversity, or None where they hold wiring."""
        if self._algorithm.brings_net:
            return None
        return genomes if isinstance(genomes, Samples) else genomes[:, : self._algorithm.genes]

    def _tell(
        self, genomes: Genomes, fitness: Array, stats: StatTable, measures: Array
    ) -> TradeOffs | None:
        """Tell the algorithm all that it ranks by. Return the trade-offs, if there are any."""
        config, algorithm = self._config, self._algorithm
        traits = {name: one[:, None] for name, one in config.player.game.traits(stats).items()}
        told = dict(stats) | config.player.feedback(measures) | traits
        if config.behaviours:
            behaviours = np.moveaxis(config.behaviours(genomes[:], stats), -1, 0)
            told |= zip(algorithm.behaviours_of(algorithm.settings), behaviours, strict=True)
        trade_offs = None
        if config.objectives:
            objectives = config.aggregate(config.objectives(genomes[:], stats))
            algorithm.tell(objectives, told)
            trade_offs = TradeOffs.of(objectives)
        else:
            algorithm.tell(fitness, told)
        if config.run.islands > 1:
            # A stretch may end here, which turns any Python number in the state into an array.
            # The two round differently, so that must happen in every generation.
            algorithm.state = snapshot(algorithm)
        return trade_offs

    def _attempt(self, population: Population, generation: int) -> Attempt | None:
        if self._config.run.solve is None:
            return None
        return self._examiner.attempt(population.genomes[population.fitness.argmax()], generation)

    def _begin_validation(
        self, generation: int, population: Population, stats: StatTable
    ) -> Validating | None:
        if generation % self._config.val.every:
            return None
        if self._config.objectives:  # A whole front costs too much, and is validated at the end.
            merits = selected_by(self._config, stats, population.fitness)
            ranked = np.argsort(-merits, kind="stable")
            candidates = population.genomes[ranked[: self._algorithm.shortlist]]
        else:
            candidates = population.completed(candidates_of(self._algorithm))
        if generation == 0 and self._algorithm.searches:  # A search must not end below its start.
            candidates = np.vstack([self._opening.genomes[:], candidates])
        return Validating(self._config, candidates, generation, self._validation_venue, self._hall)

    def _with_diagnostics(
        self, cells: dict[str, float], diagnostics: dict[str, float]
    ) -> dict[str, float]:
        ours = [*_POSITION_COLUMNS, *cells]
        if self._config.run.islands > 1:
            ours.append("island")
        if taken := [name for name in diagnostics if name in ours]:
            raise InputError(
                f"algo={self._algorithm.name} has diagnostics named {', '.join(taken)}, as the "
                "history's own columns are. Rename them."
            )
        return {name: float(value) for name, value in (cells | diagnostics).items()}
