"""The generations of a run. Nothing here touches a file, or knows who is listening."""

import dataclasses
import time
from collections.abc import Iterator

import numpy as np

from evo.algorithms.base import Algorithm
from evo.config.schema import Config
from evo.rollout.arena import Arena
from evo.rollout.seeds import training_seeds
from evo.rollout.stats import StatTable
from evo.store.checkpoint import Checkpoint
from evo.training.diagnostics import training_cells
from evo.training.validation import candidates_of, validate
from games.contract import Array
from games.errors import InputError


def first_checkpoint(config: Config, start: Array | None) -> Checkpoint:
    """Return a run before its first generation, which will search around `start` (genes,)."""
    genomes = np.zeros((0, config.player.genes), np.float32) if start is None else start[None]
    return Checkpoint(
        config=config.to_tree(),
        rules_version=config.player.game.version,
        algorithm=config.new_algorithm(start).state,
        genomes=genomes,
        fitness=np.zeros(len(genomes)),
    )


def evolve(config: Config, now: Checkpoint, arena: Arena) -> Iterator[Checkpoint]:
    """Go on from `now` until the budget is spent, and yield the run after each generation."""
    algorithm = _restore(config, now)
    start = now.genomes  # Before the first generation, these are the genomes to start from.
    began = time.perf_counter() - now.seconds
    while not config.is_spent(now.generations, now.seconds, now.steps):
        generation = now.generations
        now = _play_generation(config, now, algorithm, arena, began)
        if generation % config.val.every == 0:
            candidates = candidates_of(algorithm)
            if generation == 0 and algorithm.searches:  # A search must not end below its start.
                candidates = np.vstack([start, candidates])
            now = validate(config, now, candidates, arena)
        yield now


def conclude(config: Config, now: Checkpoint, arena: Arena) -> Checkpoint:
    """Give the last generation its chance of being champion, if it has not had it.

    A longer run would not have validated here, so the result must not be saved as a checkpoint.
    """
    if (now.generations - 1) % config.val.every == 0:
        return now
    return validate(config, now, candidates_of(_restore(config, now)), arena)


def _play_generation(
    config: Config, now: Checkpoint, algorithm: Algorithm, arena: Arena, began: float
) -> Checkpoint:
    """Ask, play and tell. Return the run with that generation added."""
    player, game = config.player, config.player.game
    genomes = algorithm.ask()
    seeds = training_seeds(config.run.seed, now.generations, config.run.episodes)
    measures = arena.play(genomes, seeds)
    stats = StatTable(game.stats, measures)
    episode_fitness = config.fitness(stats)
    fitness = config.aggregate(episode_fitness)
    traits = {name: values[:, None] for name, values in game.traits(stats).items()}
    algorithm.tell(fitness, dict(stats) | player.feedback(measures) | traits)

    steps = now.steps + int(stats["steps"].sum())
    seconds = time.perf_counter() - began
    row = {"generation": now.generations, "steps": steps, "seconds": round(seconds, 3)}
    row |= training_cells(game, genomes, stats, episode_fitness, fitness)
    diagnostics = algorithm.diagnostics()
    if taken := [name for name in diagnostics if name in row]:
        raise InputError(
            f"algo={algorithm.name} has diagnostics named {', '.join(taken)}, as the history's own "
            "columns are. Rename them."
        )
    row |= diagnostics
    return dataclasses.replace(
        now,
        algorithm=_copy(algorithm.state),
        genomes=genomes,
        fitness=fitness,
        history=now.history.appended(row),
        generations=now.generations + 1,
        steps=steps,
        seconds=seconds,
    )


def _restore(config: Config, checkpoint: Checkpoint) -> Algorithm:
    algorithm = config.new_algorithm()
    algorithm.state = _copy(checkpoint.algorithm)
    return algorithm


def _copy(state: dict[str, Array]) -> dict[str, Array]:
    return {name: np.array(array) for name, array in state.items()}
