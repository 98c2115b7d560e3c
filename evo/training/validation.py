"""The choice of a run's champion, on validation episodes."""

from typing import NamedTuple

import numpy as np

from evo.algorithms.base import Algorithm
from evo.config.opponents import SELF, fixed
from evo.config.schema import Config
from evo.rollout.arena import Venue
from evo.rollout.play_task import Played
from evo.rollout.seeds import held_out_seeds
from evo.rollout.stats import StatTable
from evo.store.checkpoint import Champion
from evo.store.hall import Hall
from evo.training.diagnostics import per_genome
from games.contract import Array
from games.errors import InputError


class Verdict(NamedTuple):
    """How one population's candidates did on the validation episodes."""

    best: Champion
    """It becomes the run's champion if it beats the one so far."""
    cells: dict[str, float]
    """Its results, by their columns in the history."""
    steps: int
    beats_champion: bool | None = None
    """Against a hall, which changes, whether it has beaten the champion on the same games."""


def candidates_of(algorithm: Algorithm) -> Array:
    """Return the genomes that an algorithm wants validated: float32 (at least 1, genes)."""
    candidates = np.atleast_2d(np.array(algorithm.candidates(), np.float32))
    if candidates.shape[1:] != (algorithm.genes,) or not len(candidates):
        raise InputError(
            f"algo={algorithm.name} must give candidates of shape (at least 1, {algorithm.genes}), "
            f"but gave {candidates.shape}."
        )
    return candidates


def scored(config: Config, played: Played) -> tuple[StatTable, Array]:
    """Return the stats, and the fitness of each episode (genomes, episodes)."""
    stats = StatTable(config.player.game.stats, played.measures)
    if played.values is None:
        return stats, config.fitness(stats)
    return stats, config.fitness.checked(played.values, stats)


def selected_by(config: Config, stats: StatTable, fitness: Array) -> Array:
    """Return each genome's value (genomes,) by the key `select`."""
    return fitness if config.select.text == "fitness" else config.select(stats).mean(axis=1)


def validation_venue(config: Config, venue: Venue) -> Venue:
    """Return where a run's validations are played, given where its training is."""
    return venue.for_player(config.validating) if config.validating else venue


class Validating:
    """The validation of a generation's candidates (any, genes). It begins as it is made.

    If it is against the `hall`, the champion plays too, since the hall has changed.
    """

    def __init__(
        self,
        config: Config,
        candidates: Array,
        generation: int,
        venue: Venue,
        hall: Hall | None = None,
    ) -> None:
        self._config = config
        self._generation = generation
        self._meets_hall = hall is not None and SELF in config.lineup.val
        self._defenders = 0
        """How many of the first candidates are the champion: against a hall that is 0 or 1."""
        twins = None
        if hall and self._meets_hall:
            pairs = config.val.episodes // 2 - len(fixed(config.lineup.val))
            twins = hall.spread(pairs) if len(hall.genomes) else candidates[:pairs]
            candidates = np.vstack([hall.champion, candidates])
            self._defenders = len(hall.champion)
        self._candidates = candidates
        seeds = held_out_seeds("val", config.val.episodes, bits=config.player.game.seed_bits)
        self.playing = venue.start(candidates, seeds, twins)

    def verdict(self) -> Verdict:
        """Wait for the episodes, and pick the best candidate."""
        _, verdicts = self.verdicts()
        best = max(verdicts[self._defenders :], key=lambda verdict: verdict.best.value)
        if not self._meets_hall:
            return best
        defenders = verdicts[: self._defenders]
        return best._replace(
            beats_champion=all(best.best.value > one.best.value for one in defenders)
        )

    def verdicts(self) -> tuple[StatTable, list[Verdict]]:
        """Wait for the episodes. Return the stats, and the verdict if each candidate were best."""
        config = self._config
        stats, values = scored(config, self.playing.result())
        results = per_genome(config.player.game, stats)
        results["fitness"] = config.aggregate(values)
        merits = selected_by(config, stats, results["fitness"])
        steps = int(stats["steps"].sum())
        verdicts = []
        for index, genome in enumerate(self._candidates):
            record = Champion(
                genome=np.array(genome, np.float32),
                generation=self._generation,
                value=float(merits[index]),
                score=float(results["score"][index]),
            )
            cells = {f"{name}_val": float(column[index]) for name, column in results.items()}
            verdicts.append(Verdict(record, cells, steps))
        return stats, verdicts
