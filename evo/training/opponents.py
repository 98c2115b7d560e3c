"""Whom a run's genomes meet, in a game of two players."""

import dataclasses
import functools

from evo.config.opponents import fixed
from evo.config.schema import Config
from evo.plugins.allowed import AllowedCode
from evo.store.opponents import facing, meetings, saved_genomes_among


def with_opponents(config: Config, code: AllowedCode) -> Config:
    """Return a config whose players have the opponents that it names."""
    lineup = config.lineup
    if not lineup.train:
        return config
    meeting = functools.partial(facing, config.player, code=code)
    training = meeting(fixed(lineup.train), {}, key="opponent")
    validating = meeting(fixed(lineup.val), {}, key="val.opponent")
    met = meetings(training, validating, config.run.init is not None, config.self_play_mark)
    testing = meeting(lineup.test, met, key="test.opponent")
    sources = dict(config.sources)
    for key, player in zip(lineup.by_key(), (training, validating, testing), strict=True):
        if fingerprint := saved_genomes_among(player):
            sources[key.replace(".", "_")] = fingerprint
    return dataclasses.replace(
        config, player=training, validating=validating, testing=testing, met=met, sources=sources
    )
