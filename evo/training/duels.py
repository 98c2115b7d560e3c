"""Whom a run's genomes meet, in a game of two players."""

import dataclasses
import functools

import numpy as np

from evo.config.opponents import SELF, fixed
from evo.config.schema import Config
from evo.plugins.allowed import AllowedCode
from evo.rollout.samples import Genomes
from evo.store.hall import Hall
from evo.store.opponents import facing, meetings, saved_genomes_among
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
    hall = _mark_of(config) if lineup.has_hall else None
    met = meetings(training, validating, has_past=config.run.init is not None, hall=hall)
    testing = meeting(lineup.test, met, key="test.opponent")
    sources = dict(config.sources)
    for key, player in zip(lineup.by_key(), (training, validating, testing), strict=True):
        if fingerprint := saved_genomes_among(player):
            sources[key.replace(".", "_")] = fingerprint
    return dataclasses.replace(
        config, player=training, validating=validating, testing=testing, met=met, sources=sources
    )


def _mark_of(config: Config) -> str:
    """Return a hash of the settings that tell a run from others. No resume changes those."""
    tree = config.to_tree()
    keys = ("seed", "pop", "episodes", "schedule", "hall")
    algorithm = [value for value in config.algorithm_settings.values() if not callable(value)]
    return digest(f"{config.player.meaning} {algorithm} {[tree[key] for key in keys]}")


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
