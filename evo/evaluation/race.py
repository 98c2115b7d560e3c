"""`race=true`: a generation is played in rounds, and a genome that cannot be selected drops out.

All play a first round. After each round, the genomes are ranked in each episode, as in F-Race
(Birattari et al., 2002). Those whose mean rank is clearly below the last place to be selected
play no more. The others play further episodes, as long as `pop` × `episodes` allows.
"""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from evo.algorithms.ranking import ranks
from evo.algorithms.recipes.recipe import Recipe
from evo.evaluation.request import Evaluates, Pending, Request, Result, joined
from games.core.contract import Array

EPISODES_PLAYED = "episodes_played"
"""The column of the history for the episodes of all genomes in a generation."""

_FIRST_ROUND_SHARE = 0.25  # Of `episodes`.
_MOST_EPISODES = 4  # Times `episodes`, for any one genome.
_STANDARD_ERRORS = 1.0  # A genome that is behind by more than this is out.


@dataclasses.dataclass(frozen=True)
class Race:
    """A genome's fitness is its mean over the episodes that it has played.

    The result's measures are those of the first round, which all have played.
    """

    evaluator: Evaluates
    scored: Callable[[Result], Result]
    """Returns a result with its fitness."""
    places: Callable[[], int]
    """Returns how many genomes will be selected."""
    draw_seeds: Callable[[int, int], Array]
    """`draw_seeds(generation, count)` returns training seeds."""
    opponents: int
    """In a game for two, how many are named. Each is met with both sides."""

    def submit(self, request: Request) -> Pending[Result]:
        """Start the first round. On average, a genome may play as many seeds as the request has."""
        episodes = len(request.seeds)
        seeds = self.draw_seeds(request.generation, _MOST_EPISODES * episodes)
        pairs = max(math.ceil(_FIRST_ROUND_SHARE * episodes / 2), self.opponents)
        count = min(2 * pairs, episodes)
        first_round = request._replace(
            seeds=seeds[:count], first_episode=request.generation * count
        )
        playing = self.evaluator.submit(first_round)
        return playing.then(lambda played: self._finish(played, seeds, episodes))

    def _finish(self, played: Result, seeds: Array, episodes: int) -> Result:
        """Play the rounds after the first."""
        request, places = played.request, self.places()
        first = so_far = self.scored(played)
        fitness, running = first.fitness.copy(), np.arange(len(request.genomes))
        budget, spent = len(fitness) * episodes, len(fitness) * len(request.seeds)
        while True:
            assert so_far.values is not None
            stays, done = contenders(so_far.values, places), so_far.values.shape[1]
            more = min(done, (budget - spent) // len(stays), len(seeds) - done)
            more -= more % 2 if self.opponents else 0  # Both sides, or neither.
            if len(stays) <= places or not more:
                break
            running, spent = running[stays], spent + len(stays) * more
            genomes = Recipe.of(request.genomes).subset(running)
            further = request._replace(
                genomes=genomes,
                seeds=seeds[done:][:more],
                first_episode=request.first_episode + done,
            )
            played = joined([_rows(played, stays), self.evaluator.submit(further).result()], axis=1)
            so_far = self.scored(played)
            fitness[running] = so_far.fitness

        # One that has dropped out must not be selected because the later episodes were harder.
        last_selected = np.sort(fitness[running])[-places]
        is_out = ~np.isin(np.arange(len(fitness)), running)
        fitness[is_out] = np.minimum(fitness[is_out], np.nextafter(last_selected, -np.inf))
        best_score = float(so_far.stats["score"].mean(axis=1).max())  # Of those who lasted
        return dataclasses.replace(
            first,
            fitness=fitness,
            steps=played.steps,
            skipped_steps=played.skipped_steps,
            cells={**first.cells, "score_best": best_score, EPISODES_PLAYED: spent},
        )


def _rows(result: Result, rows: Array) -> Result:
    values = None if result.values is None else result.values[rows]
    return dataclasses.replace(result, measured=result.measures[rows], values=values)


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
