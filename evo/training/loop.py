"""The generations of a run. Nothing here touches a file, or knows who is listening."""

import contextlib
from collections.abc import Generator, Sequence

import numpy as np

from evo.config.schema import Config
from evo.rollout.arena import Arena
from evo.store.checkpoint import Checkpoint, Population
from evo.store.hall import Hall
from evo.training.generations import Lineage, Progress, restore
from evo.training.ledger import (
    is_solved,
    progress_of,
    scheduled_by,
    with_generations,
    with_verdicts,
)
from evo.training.stretches import Stretches
from evo.training.validation import Validating, candidates_of, validation_venue
from games.contract import Array


def first_checkpoint(
    config: Config, start: Array | None, adopted: Sequence[Population] = ()
) -> Checkpoint:
    """Return a run before its first generation, which will search around `start` (genes,).

    `adopted` may hold the first genomes of each island.
    """
    genomes = np.zeros((0, config.player.genes), np.float32) if start is None else start[None]
    evolved = config.player.evolved_genes
    algorithms = [config.new_algorithm(start, island) for island in range(config.run.islands)]
    for algorithm, population in zip(algorithms, adopted, strict=False):
        algorithm.adopt(population.genomes[:][:, :evolved].copy(), population.fitness.copy())
    scale = config.player.first_scale() if start is None else start[evolved:]
    fitness = np.zeros(len(genomes))
    hall = Hall.empty(config.player.genes) if config.lineup.has_hall else None
    populations = (
        Population(one.state, genomes, fitness, scale=scale, hall=hall) for one in algorithms
    )
    return Checkpoint(config.to_tree(), config.player.game.version, tuple(populations))


def evolve(
    config: Config,
    now: Checkpoint,
    arena: Arena,
    on_one_worker: bool = False,
    is_watched: bool = False,
) -> Generator[Checkpoint, None, None]:
    """Prepare the workers. Return a generator that goes on from `now` until the budget is spent.

    It yields the run after each generation. With islands, or `on_one_worker`, the workers breed as
    well. Unless the run `is_watched`, it is then only yielded after each stretch of generations.
    """
    if on_one_worker or config.run.islands > 1:
        stretches = Stretches(config, arena, is_watched)
        stretches.prepare()
        return stretches.evolve(now)
    arena.prepare()
    return _evolve_on_driver(config, now, arena)


def conclude(config: Config, now: Checkpoint, arena: Arena) -> Checkpoint:
    """Give the last generation its chance of being champion, if it has not had it.

    A longer run would not have validated here, so the result must not be saved as a checkpoint.
    """
    last = now.generations - 1
    if last % config.val.every == 0 or is_solved(config, now):
        return now
    venue, validations = validation_venue(config, arena), []
    for island, population in enumerate(now.populations):
        candidates = population.completed(candidates_of(restore(config, population, island)))
        validations.append(Validating(config, candidates, last, venue, population.hall))
    return with_verdicts(now, [validating.verdict() for validating in validations])


def _evolve_on_driver(
    config: Config, now: Checkpoint, arena: Arena
) -> Generator[Checkpoint, None, None]:
    (opening,) = now.populations
    lineage = Lineage(config, restore(config, opening), opening, arena)

    def must_pause(reached: Progress) -> bool:
        waits_for_row = bool(config.schedule.columns) and reached.generations > now.generations
        return waits_for_row or config.is_spent(*reached)

    while not config.is_spent(*progress_of(now)):
        generations = lineage.play(progress_of(now), must_pause, scheduled_by(config, now))
        with contextlib.closing(generations):
            for report, population in generations:
                now = with_generations(config, now, [(report.reached, [report])], [population])
                yield now
