"""Finds out whether an environment's two players compete, or share their reward."""

import contextlib
import math
from typing import Any

import numpy as np

from games.core.contract import Record
from games.core.moves import legal_moves

_EPISODES = 100
_STEPS = 10_000
_STEPS_OF_EPISODE = 2000


def is_tie(first: float, second: float) -> bool:
    """Return whether two sums of rewards are the same, but for rounding."""
    return math.isclose(first, second, abs_tol=1e-12)


def shares_reward(game: Any) -> bool | None:
    """Return whether random play on training seeds always gives both players the same sum.

    It is None if no reward came at all. An error is left for a real episode to meet, which is
    reported with its seed.
    """
    state = game.new_states(1)[0]
    shares = None
    steps = 0
    with contextlib.suppress(Exception):
        for seed in range(_EPISODES):
            was_rewarded = _play_at_random(game, state, seed)
            if not is_tie(*state.rewards):
                shares = False
                break
            shares = True if was_rewarded else shares
            steps += state.steps
            if steps >= _STEPS:
                break
    game.close_state(state)
    return shares


def _play_at_random(game: Any, state: Record, seed: int) -> bool:
    """Play an episode, and return whether it had a reward. Its rewards may add up to 0."""
    rng = np.random.default_rng(seed)
    game.reset(state, None, seed)
    was_rewarded, goes_on = False, True
    while goes_on and state.steps < _STEPS_OF_EPISODE:
        goes_on = game.step(state, None, rng.choice(np.flatnonzero(legal_moves(game, state, None))))
        was_rewarded = was_rewarded or any(state.rewards)
    return was_rewarded
