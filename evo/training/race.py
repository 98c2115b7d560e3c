"""`race=true`: a generation is played in rounds, and a genome that cannot be selected drops out.

All play a first round. After each round, the genomes are ranked in each episode, as in F-Race
(Birattari et al., 2002). Those whose mean rank is clearly below the last place to be selected
play no more. The others play further episodes, as long as `pop` × `episodes` allows.
"""

import math
from typing import NamedTuple

import numpy as np

from evo.algorithms.ranking import ranks
from evo.config.schema import Config
from evo.rollout.arena import Venue
from evo.rollout.play_task import Played
from evo.rollout.samples import Genomes
from evo.training.validation import scored
from games.contract import Array

_FIRST_ROUND_SHARE = 0.25  # Of `episodes`.
_MOST_EPISODES = 4  # Times `episodes`, for any one genome.
_STANDARD_ERRORS = 1.0  # A genome that is behind by more than this is out.


class Finish(NamedTuple):
    """How a race has ended."""

    fitness: Array
    """(pop,): each genome's mean over the episodes that it has played."""
    best_score: float
    """The highest mean score among those who played to the end."""
    rounds: list[Array]
    """What each round has measured: (genomes, episodes, measures)."""


class Race:
    """One generation's race. Its first round, `playing`, begins as it is made.

    Args:
        config: The run's.
        venue: Where the episodes are played.
        genomes: (pop, genes).
        generation: It decides the seeds.
        episodes: How many the genomes may play on average.
        twins: As for `Venue.start`.
    """

    def __init__(
        self,
        config: Config,
        venue: Venue,
        genomes: Genomes,
        generation: int,
        episodes: int,
        twins: Array | None,
    ) -> None:
        self._config = config
        self._venue = venue
        self._genomes = genomes
        self._twins = twins
        self._budget = len(genomes) * episodes
        self._seeds = config.training_seeds(generation, _MOST_EPISODES * episodes)
        pairs = max(math.ceil(_FIRST_ROUND_SHARE * episodes / 2), len(config.lineup.train))
        first_round = min(2 * pairs, episodes)
        self.playing = venue.start(genomes, self._seeds[:first_round], twins)

    def finish(self, played: Played, places: int) -> Finish:
        """Play the rounds after the first, which has given `played`. `places` will be selected."""
        running = np.arange(len(self._genomes))
        rounds = [played.measures]
        stats, values = scored(self._config, played)
        fitness = self._config.aggregate(values)
        while True:
            stays = contenders(values, places)
            done = values.shape[1]
            more = self._next_round(len(stays), done, rounds)
            if len(stays) <= places or not more:
                break
            running = running[stays]
            seeds = self._seeds[done : done + more]
            further = self._venue.start(self._genomes[running], seeds, self._twins).result()
            rounds.append(further.measures)
            played = _joined(played, stays, further)
            stats, values = scored(self._config, played)
            fitness[running] = self._config.aggregate(values)

        # One that has dropped out must not be selected because the later episodes were harder.
        last_selected = np.sort(fitness[running])[-places]
        is_out = ~np.isin(np.arange(len(fitness)), running)
        fitness[is_out] = np.minimum(fitness[is_out], np.nextafter(last_selected, -np.inf))
        return Finish(fitness, float(stats["score"].mean(axis=1).max()), rounds)

    def _next_round(self, genomes: int, done: int, rounds: list[Array]) -> int:
        """Return how many episodes come next: as many again as are `done`, if they can be had."""
        affordable = (self._budget - episodes_in(rounds)) // genomes
        count = min(done, affordable, len(self._seeds) - done)
        return count - count % 2 if self._config.lineup.train else count  # Both sides, or neither.


def episodes_in(rounds: list[Array]) -> int:
    """Return how many episodes some rounds hold, for all genomes together."""
    return sum(measures.shape[0] * measures.shape[1] for measures in rounds)


def contenders(values: Array, places: int) -> Array:
    """Return the indices of the genomes that may still be among the best `places`.

    `values` (genomes, episodes) is the fitness of each episode. Ranks are compared, because the
    luck of a strong genome is often far larger than that of a weak one.
    """
    genomes, episodes = values.shape
    leaders = np.argsort(-values.mean(axis=1), kind="stable")[:places]
    by_episode = np.stack([ranks(column) for column in values.T], axis=1)
    mean_ranks = by_episode.mean(axis=1)
    luck = ((by_episode - mean_ranks[:, None]) ** 2).sum() / (genomes * max(episodes - 1, 1))
    standard_error = math.sqrt(2 * luck / episodes)  # Of the difference of two mean ranks.
    stays = mean_ranks > np.sort(mean_ranks)[-places] - _STANDARD_ERRORS * standard_error
    stays[leaders] = True
    return np.flatnonzero(stays)


def _joined(played: Played, stays: Array, further: Played) -> Played:
    """Return the episodes so far of the genomes that have stayed, with their further ones."""
    measures = np.concatenate([played.measures[stays], further.measures], axis=1)
    if played.values is None or further.values is None:
        return Played(measures, None)
    return Played(measures, np.hstack([played.values[stays], further.values]))
