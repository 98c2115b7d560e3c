"""The choice of a run's champion, on validation episodes."""

import dataclasses

import numpy as np

from evo.algorithms.base import Algorithm
from evo.config.schema import Config
from evo.rollout.arena import Arena
from evo.rollout.seeds import held_out_seeds
from evo.rollout.stats import StatTable
from evo.store.checkpoint import Champion, Checkpoint
from evo.training.diagnostics import per_genome
from games.contract import Array
from games.errors import InputError


def candidates_of(algorithm: Algorithm) -> Array:
    """Return the genomes that an algorithm wants validated: float32 (at least 1, genes)."""
    candidates = np.atleast_2d(np.asarray(algorithm.candidates(), np.float32))
    if candidates.shape[1:] != (algorithm.genes,) or not len(candidates):
        raise InputError(
            f"algo={algorithm.name} must give candidates of shape (at least 1, {algorithm.genes}), "
            f"but gave {candidates.shape}."
        )
    return candidates


def validate(config: Config, now: Checkpoint, candidates: Array, arena: Arena) -> Checkpoint:
    """Play the candidates (any, genes). Return the run with the best one's results in its history.

    That one becomes the champion if it beats the champion so far.
    """
    game = config.player.game
    measures = arena.play(candidates, held_out_seeds("val", config.val.episodes))
    stats = StatTable(game.stats, measures)
    results = per_genome(game, stats)
    results["fitness"] = config.aggregate(config.fitness(stats))
    by_fitness = config.select.text == "fitness"
    merit = results["fitness"] if by_fitness else config.select(stats).mean(axis=1)

    best = int(merit.argmax())
    champion = now.champion
    if champion is None or merit[best] > champion.value:
        champion = Champion(
            genome=np.array(candidates[best], np.float32),
            generation=now.generations - 1,
            value=float(merit[best]),
            score=float(results["score"][best]),
        )
    cells = {f"{name}_val": values[best] for name, values in results.items()}
    return dataclasses.replace(
        now,
        champion=champion,
        history=now.history.amended(cells),
        val_steps=now.val_steps + int(stats["steps"].sum()),
    )
