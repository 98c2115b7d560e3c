"""The generations of a run. Nothing here touches a file, or knows who is listening."""

import contextlib
from collections.abc import Generator

import numpy as np

from evo.config.schema import Config
from evo.rollout.arena import Arena
from evo.store.checkpoint import Checkpoint, Population
from evo.training.generations import Lineage, restore
from evo.training.ledger import progress_of, with_generations, with_verdicts
from evo.training.stretches import Stretches
from evo.training.validation import Validating, candidates_of
from games.contract import Array


def first_checkpoint(config: Config, start: Array | None) -> Checkpoint:
    """Return a run before its first generation, which will search around `start` (genes,)."""
    genomes = np.zeros((0, config.player.genes), np.float32) if start is None else start[None]
    populations = tuple(
        Population(config.new_algorithm(start, island).state, genomes, np.zeros(len(genomes)))
        for island in range(config.run.islands)
    )
    return Checkpoint(config.to_tree(), config.player.game.version, populations)


def evolve(
    config: Config, now: Checkpoint, arena: Arena, on_one_worker: bool = False
) -> Generator[Checkpoint, None, None]:
    """Prepare the workers. Return a generator that goes on from `now` until the budget is spent.

    It yields the run after each generation. With islands, or `on_one_worker`, the workers breed as
    well, and it yields the run after each stretch of generations.
    """
    if on_one_worker or config.run.islands > 1:
        stretches = Stretches(config, arena)
        stretches.prepare()
        return stretches.evolve(now)
    arena.prepare()
    return _evolve_on_driver(config, now, arena)


def conclude(config: Config, now: Checkpoint, arena: Arena) -> Checkpoint:
    """Give the last generation its chance of being champion, if it has not had it.

    A longer run would not have validated here, so the result must not be saved as a checkpoint.
    """
    last = now.generations - 1
    if last % config.val.every == 0:
        return now
    validations = [
        Validating(config, candidates_of(restore(config, population, island)), last, arena)
        for island, population in enumerate(now.populations)
    ]
    return with_verdicts(now, [validating.verdict() for validating in validations])


def _evolve_on_driver(
    config: Config, now: Checkpoint, arena: Arena
) -> Generator[Checkpoint, None, None]:
    (opening,) = now.populations
    lineage = Lineage(config, restore(config, opening), opening.genomes, arena)
    generations = lineage.play(progress_of(now), lambda reached: config.is_spent(*reached))
    with contextlib.closing(generations):
        for report, population in generations:
            now = with_generations(now, [(report.reached, [report])], [population])
            yield now
