"""Ratings by the model of Bradley and Terry (1952), on the Elo scale.

`outcomes` is always (players, players, 3): how often the row's player has lost to the column's, has
drawn with it, and has beaten it.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from evo.analysis.intervals import CONFIDENCE
from games.contract import Array

_ELO_UNIT = 400 / math.log(10)
_POINTS = np.array([0, 0.5, 1])
_RESAMPLES = 1000
_NEWTON_STEPS = 100
_SURE = 3.0  # A lead of so many standard errors is no luck, even among many pairs.


class Ratings(NamedTuple):
    """Each array is (players,). The ratings have a mean of 0."""

    values: Array
    low: Array
    high: Array


def scores_of(outcomes: Array) -> Array:
    """Return each row's mean score against each column, and NaN against itself."""
    games = outcomes.sum(axis=-1)
    means: Array = np.divide(
        outcomes @ _POINTS, games, np.full(games.shape, np.nan), where=games > 0
    )
    return means


def ratings_of(outcomes: Array) -> Ratings:
    """Return the ratings, with 95% intervals from drawing each pair's games again."""
    rng = np.random.default_rng(0)
    rows, columns = np.triu_indices(len(outcomes), 1)
    played = outcomes[rows, columns]
    games = played.sum(axis=1)
    shares = (played + 1 / 3) / (games[:, None] + 1)  # So a clean sweep is uncertain too.
    resampled = np.zeros((_RESAMPLES, *outcomes.shape))
    resampled[:, rows, columns] = rng.multinomial(games, shares, (_RESAMPLES, len(games)))
    resampled[:, columns, rows] = resampled[:, rows, columns, ::-1]
    values = _fitted(outcomes)
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    low, high = np.quantile([_fitted(one) for one in resampled], tails, axis=0)
    return Ratings(values, np.minimum(low, values), np.maximum(high, values))


def cycles_in(outcomes: Array) -> list[tuple[int, int, int]]:
    """Return the trios of which each clearly beats the next, and the last the first."""
    leads = outcomes[..., 2] - outcomes[..., 0]
    beats = leads > _SURE * np.sqrt(outcomes[..., 2] + outcomes[..., 0])
    trios = itertools.permutations(range(len(outcomes)), 3)
    return [(a, b, c) for a, b, c in trios if a < min(b, c) and beats[[a, b, c], [b, c, a]].all()]


def _fitted(outcomes: Array) -> Array:
    """Return the most likely ratings, by Newton's method.

    A draw is half a win. Each pair gets one further draw, so that a clean sweep has a rating too.
    """
    others = 1 - np.eye(len(outcomes))
    games = outcomes.sum(axis=-1) + others
    points = (outcomes @ _POINTS + others / 2).sum(axis=1)
    strengths = np.zeros(len(outcomes))
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(strengths - strengths[:, None]))
        weights = games * chances * (1 - chances)
        # Adding 1 to the matrix keeps the mean at 0, which the games leave open.
        curvature = np.diag(weights.sum(axis=1)) - weights + 1
        step = np.linalg.solve(curvature, points - (games * chances).sum(axis=1))
        strengths += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-9:
            break
    return _ELO_UNIT * strengths
