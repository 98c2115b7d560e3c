"""Ratings by the model of Bradley and Terry (1952), on the Elo scale.

`outcomes` is always (players, players, 3): how often the row's player has lost to the column's, has
drawn with it, and has beaten it.
"""

import itertools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from evo.analysis.intervals import CONFIDENCE
from games.core.contract import Array

GAMES_WITHOUT_CHANCE = 2
"""Two players who know no chance have only so many different games: one with each side."""

_ELO_UNIT = 400 / math.log(10)
_POINTS = np.array([0, 0.5, 1])
_RESAMPLES, _RESAMPLES_AT_ONCE = 1000, 200
_NEWTON_STEPS = 2000  # A step moves at most 174 Elo, and a chain of clean sweeps is long.
_TOLERANCE = 1e-7
_SURE = 3.0  # A lead of so many standard errors is no luck, even among many pairs.


class Ratings(NamedTuple):
    """Each array is (players,). The ratings have a mean of 0.

    An end of an interval is infinite if the games set no limit to it, and both are NaN if the
    player has no interval.
    """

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
    """Return the ratings, with 95% intervals.

    An interval joins two that fail on opposite sides when upsets are rare: Wald's, and that of a
    Bayesian bootstrap of each pair's games. A player who has only two games with some other, one
    with each side, gets none.
    """
    from scipy.sparse.csgraph import shortest_path

    points = outcomes @ _POINTS  # A draw is half a win.
    strengths = _fitted(points, is_penalised=True)
    _, weights = _chances_and_weights(strengths, points + points.T)
    variances = np.diag(_inverse(weights)) - 1 / len(points) ** 2
    reach = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * np.sqrt(variances)
    low, high = strengths - reach, strengths + reach

    # A rating is relative to the mean of all, so it has no upper limit if there is any player who
    # has taken no point from its owner, not even by way of others. Likewise for the lower limit.
    is_unlinked = np.isinf(shortest_path(points > 0, unweighted=True))
    if is_unlinked.any():
        low[is_unlinked.any(axis=1)], high[is_unlinked.any(axis=0)] = -np.inf, np.inf
    else:
        lowest, highest = _bootstrap_ends(outcomes, strengths)
        low, high = np.minimum(low, lowest), np.maximum(high, highest)
    is_unknown = (outcomes.sum(axis=-1) == GAMES_WITHOUT_CHANCE).any(axis=1)
    low[is_unknown] = high[is_unknown] = np.nan
    return Ratings(_ELO_UNIT * strengths, _ELO_UNIT * low, _ELO_UNIT * high)


def cycles_in(outcomes: Array) -> list[tuple[int, int, int]]:
    """Return the trios of which each clearly beats the next, and the last the first."""
    leads = outcomes[..., 2] - outcomes[..., 0]
    beats = leads > _SURE * np.sqrt(outcomes[..., 2] + outcomes[..., 0])
    trios = itertools.permutations(range(len(outcomes)), 3)
    return [(a, b, c) for a, b, c in trios if a < min(b, c) and beats[[a, b, c], [b, c, a]].all()]


def _bootstrap_ends(outcomes: Array, strengths: Array) -> Array:
    """Return the ends (2, players) of the strengths when each game is given a random weight."""
    rng = np.random.default_rng(0)
    rows, columns = np.triu_indices(len(outcomes), 1)
    fits = []
    for _ in range(_RESAMPLES // _RESAMPLES_AT_ONCE):
        weighted = rng.gamma(outcomes[rows, columns], size=(_RESAMPLES_AT_ONCE, len(rows), 3))
        points = np.zeros((_RESAMPLES_AT_ONCE, *outcomes.shape[:2]))
        points[:, rows, columns] = weighted @ _POINTS
        points[:, columns, rows] = weighted @ (1 - _POINTS)
        fits.append(_fitted(points, strengths))
    return np.quantile(np.vstack(fits), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)


def _fitted(points: Array, start: Array | float = 0, is_penalised: bool = False) -> Array:
    """Return the most likely strengths (..., players), by Newton's method.

    Args:
        points: What each row's player has taken from each column's: (..., players, players).
        start: A first guess, with a mean of 0.
        is_penalised: Whether to add the penalty of Firth (1993), which needs a single table. It
            removes most of the bias, and keeps the strengths finite after a clean sweep. It adds
            one draw for each player but one, shared among the pairs that say most.
    """
    strengths = np.zeros(points.shape[:-1]) + start
    games = points + points.mT
    for _ in range(_NEWTON_STEPS):
        chances, weights = _chances_and_weights(strengths, games)
        surplus = points - games * chances
        if is_penalised:
            covariance = _inverse(weights)
            own = np.diag(covariance)
            draws = weights * (own + own[:, None] - 2 * covariance)
            surplus += draws * (0.5 - chances)
            weights = weights + draws * chances * chances.mT
        step = np.linalg.solve(_curvature(weights), surplus.sum(axis=-1)[..., None])[..., 0]
        strengths += step / np.abs(step).max(axis=-1, keepdims=True).clip(min=1)
        if np.abs(step).max() < _TOLERANCE:
            break
    return strengths


def _chances_and_weights(strengths: Array, games: Array) -> tuple[Array, Array]:
    """Return each row's expected score against each column, and the variance of its points."""
    from scipy.special import expit

    chances = expit(strengths[..., None] - strengths[..., None, :])
    return chances, games * chances * chances.mT


def _curvature(weights: Array) -> Array:
    """Return the information matrix. Adding 1 to it holds the mean, which games leave open."""
    curvature: Array = weights.sum(axis=-1)[..., None] * np.eye(weights.shape[-1]) - weights + 1
    return curvature


def _inverse(weights: Array) -> Array:
    """Return the covariance of the strengths, with 1 / players² added to each entry."""
    return np.linalg.inv(_curvature(weights))
