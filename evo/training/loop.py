"""The generations of a run, and the choice of its champion. Nothing here touches a file."""

import dataclasses
import time
from collections.abc import Iterator

import numpy as np

from evo.algorithms.base import Algorithm
from evo.config.schema import Config
from evo.play.backend import Backend
from evo.play.seeds import held_out_seeds, training_seeds
from evo.store.checkpoint import Champion, Checkpoint
from evo.training.diagnostics import per_genome, training_cells
from games.contract import Array
from games.errors import InputError


def first_checkpoint(config: Config, start: Array | None) -> Checkpoint:
    """Return a run before its first generation."""
    state = config.new_algorithm(start).state
    genomes = np.zeros((0, config.player.genes), np.float32) if start is None else start[None]
    return Checkpoint(
        config.to_tree(), config.player.game.version, state, genomes, np.zeros(len(genomes))
    )


def evolve(config: Config, now: Checkpoint, backend: Backend) -> Iterator[Checkpoint]:
    """Go on from `now` until the budget is spent, and yield the run after each generation."""
    algorithm = _restore(config, now)
    start = now.genomes if now.generations == 0 else None
    began = time.perf_counter() - now.seconds
    while not config.is_spent(now.generations, now.seconds, now.steps):
        generation = now.generations
        genomes = algorithm.ask()
        seeds = training_seeds(config.run.seed, generation, config.run.episodes)
        stats = backend.play(config.player, genomes, seeds)
        values = config.fitness(stats)
        fitness = config.aggregate(values)
        traits = {name: of[:, None] for name, of in config.player.game.traits(stats).items()}
        algorithm.tell(fitness, stats.with_marks() | traits)

        steps, seconds = now.steps + int(stats["steps"].sum()), time.perf_counter() - began
        row = {"generation": generation, "steps": steps, "seconds": round(seconds, 3)}
        row |= training_cells(config.player.game, genomes, stats, values, fitness)
        now = dataclasses.replace(
            now,
            algorithm=_copy(algorithm.state),
            genomes=genomes,
            fitness=fitness,
            history=now.history.appended(row | algorithm.diagnostics()),
            generations=generation + 1,
            steps=steps,
            seconds=seconds,
        )
        if generation % config.val.every == 0:
            candidates = _candidates(algorithm)
            # No champion of a search may be worse than its start. A tally is kept for what it is.
            if generation == 0 and start is not None and algorithm.searches:
                candidates = np.vstack([start, candidates])
            now = _validate(config, now, candidates, backend)
        yield now


def conclude(config: Config, now: Checkpoint, backend: Backend) -> Checkpoint:
    """Give the last generation its chance of being champion, if it has not had it.

    A longer run would not have validated here, so the result must not be saved as a checkpoint.
    """
    if (now.generations - 1) % config.val.every == 0:
        return now
    return _validate(config, now, _candidates(_restore(config, now)), backend)


def _candidates(algorithm: Algorithm) -> Array:
    candidates = np.atleast_2d(np.asarray(algorithm.candidates(), np.float32))
    if candidates.shape[1:] != (algorithm.genes,) or not len(candidates):
        raise InputError(
            f"algo={algorithm.name} must give candidates of shape (at least 1, {algorithm.genes}), "
            f"but gave {candidates.shape}."
        )
    return candidates


def _validate(config: Config, now: Checkpoint, candidates: Array, backend: Backend) -> Checkpoint:
    stats = backend.play(config.player, candidates, held_out_seeds("val", config.val.episodes))
    measures = per_genome(config.player.game, stats)
    measures["fitness"] = config.aggregate(config.fitness(stats))
    by_fitness = config.select.text == "fitness"
    merit = measures["fitness"] if by_fitness else config.select(stats).mean(axis=1)
    best, champion = int(merit.argmax()), now.champion
    if champion is None or merit[best] > champion.value:
        genome, score = np.array(candidates[best], np.float32), float(measures["score"][best])
        champion = Champion(genome, now.generations - 1, float(merit[best]), score)
    return dataclasses.replace(
        now,
        champion=champion,
        history=now.history.amended({f"{name}_val": of[best] for name, of in measures.items()}),
        val_steps=now.val_steps + int(stats["steps"].sum()),
    )


def _restore(config: Config, checkpoint: Checkpoint) -> Algorithm:
    algorithm = config.new_algorithm()
    algorithm.state = _copy(checkpoint.algorithm)
    return algorithm


def _copy(state: dict[str, Array]) -> dict[str, Array]:
    return {name: np.array(array) for name, array in state.items()}
