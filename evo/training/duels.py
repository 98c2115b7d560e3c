"""Whom a run's genomes meet, in a game of two players."""

import dataclasses
import functools

import numpy as np

from evo.config.opponents import SELF, fixed
from evo.config.schema import Config
from evo.plugins.allowed import AllowedCode
from evo.rollout.samples import Genomes
from evo.store.hall import Hall
from evo.store.opponents import facing, meetings
from games.contract import Array
from games.hashing import digest

_TWINS_STREAM = 8  # Each use of the run's seed has a number of its own.


def with_opponents(config: Config, code: AllowedCode) -> Config:
    """Return a config whose players have the opponents that it names."""
    lineup = config.lineup
    if not lineup.train:
        return config
    meeting = functools.partial(facing, config.player, code=code)
    training = meeting(fixed(lineup.train), {}, key="opponent")
    validating = meeting(fixed(lineup.val), {}, key="val.opponent")
    met = meetings(training, validating, has_past=config.run.init is not None)
    testing = meeting(lineup.test, met, key="test.opponent")
    for key, player in zip(lineup.by_key(), (training, validating, testing), strict=True):
        saved = [one.identity for one in player.opponents if one.player.needs_training]
        if saved:
            config.sources[key.replace(".", "_")] = digest(" ".join(saved))
    return dataclasses.replace(
        config, player=training, validating=validating, testing=testing, met=met
    )


def twins_for(
    config: Config, hall: Hall | None, genomes: Genomes, generation: int, episodes: int
) -> Array | None:
    """Return the genomes that a generation meets in self-play: past champions, and its own.

    There is one for each pair of episodes that the fixed opponents leave over.
    """
    if hall is None or SELF not in config.lineup.train:
        return None
    rng = np.random.default_rng([config.run.seed, _TWINS_STREAM, generation])
    count = max(episodes // 2 - len(config.player.opponents), 1)
    from_hall = int(config.hall.share * count + rng.random()) if len(hall.genomes) else 0
    past = hall.genomes[_drawn(len(hall.genomes), from_hall, rng)]
    return np.vstack([past, genomes[_drawn(len(genomes), count - from_hall, rng)]])


def _drawn(size: int, count: int, rng: np.random.Generator) -> Array:
    """Return so many indices, of which none comes again before all have come."""
    return np.resize(rng.permutation(size), count)
