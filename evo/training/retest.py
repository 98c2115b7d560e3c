"""Has an archive's elites play test episodes, for the corrected archive."""

import dataclasses
import logging
import math

import numpy as np

from evo.algorithms.behaviours import behaviours_in
from evo.analysis.elites import RunArchive
from evo.config.schema import Config
from evo.evaluation.evaluator import Evaluator
from evo.evaluation.request import Request
from evo.policies.base import Player
from evo.rollout.seeds import held_out_seeds
from evo.store.checkpoint import Checkpoint
from evo.store.retest import Retest
from evo.training.feedback import feedback
from games.core.errors import InputError


def retested(
    archive: RunArchive, config: Config, now: Checkpoint, player: Player, evaluator: Evaluator
) -> RunArchive:
    """Return an archive with its elites' results on test episodes, if the config asks for any.

    They play whole trials of `episodes` episodes, as at the end of training. A trait, or
    `aggregate=min`, depends on that number, so only then do both archives measure the same thing.
    """
    each = int(now.history.row(-1).get("schedule.episodes", config.run.episodes))
    trials = math.ceil(min(config.test.episodes, config.test.elite_episodes) / each)
    if not trials:
        return archive
    genomes = archive.optimistic.elites().genomes
    fitness, places = np.zeros(len(genomes)), np.zeros((len(genomes), len(archive.axes)))
    seeds = held_out_seeds("test", trials * each, bits=player.game.seed_bits)
    for trial in np.split(seeds, trials):
        result = evaluator.evaluate(Request(player, genomes, trial, statistics=archive.statistics))
        try:
            values, stats = feedback(config, config.scored(result))
            places += behaviours_in(stats, archive.axes, len(genomes))
        except InputError as error:  # The champion's results must not be lost for that.
            logging.getLogger("evo").warning(f"There is no corrected archive. {error}")
            return archive
        fitness += values / trials
    return dataclasses.replace(archive, retest=Retest(fitness, places / trials, len(seeds)))
