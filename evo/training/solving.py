"""Tries whether a genome solves its game, by the rule that `solve=` names."""

from typing import NamedTuple

from evo.config.players import with_rules
from evo.config.schema import Config
from evo.rollout.arena import Venue
from evo.rollout.seeds import held_out_seeds
from evo.rollout.stats import StatTable
from evo.training.validation import Validating, Verdict, validation_venue
from games.contract import Array


class Attempt(NamedTuple):
    """How a genome did in the trials."""

    steps: int
    solver: Verdict | None
    """If it has passed them all, its validation, with which it becomes the champion."""


class Examiner:
    """Has genomes play the trials of a run, at its venue."""

    def __init__(self, config: Config, venue: Venue) -> None:
        self._config = config
        self._venue = venue
        self._venues: dict[int, Venue] = {}
        """Where each trial is played, once a genome has come so far."""

    def attempt(self, genome: Array, generation: int) -> Attempt:
        """Play the trials in their order, until one is failed."""
        config, steps = self._config, 0
        for number, trial in enumerate(config.trials):
            if number not in self._venues:
                player = with_rules(config.player, trial.rules, "game.")
                self._venues[number] = self._venue.for_player(player)
            seeds = held_out_seeds("val", trial.episodes, bits=config.player.game.seed_bits)
            playing = self._venues[number].start(genome[None], seeds)
            stats = StatTable(config.player.game.stats, playing.result().measures)
            steps += int(stats["steps"].sum())
            if (stats["score"] >= trial.score).sum() < trial.needed:
                return Attempt(steps, None)
        verdict = Validating(
            config, genome[None], generation, validation_venue(config, self._venue)
        ).verdict()
        return Attempt(steps + verdict.steps, verdict)
