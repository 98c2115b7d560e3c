"""Has the champions of self-play runs play each other, to find the best of them."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from evo.backends.launch import Local, launch
from evo.evaluation.evaluator import Evaluator
from evo.evaluation.request import Request
from evo.rollout.seeds import held_out_seeds
from evo.store.opponents import opponent_of
from evo.store.policy import Policy
from games.core.contract import Array
from games.core.two_players import WON

_LEAST_COMPILED_GAMES = 400  # A pair's score then has a standard error of at most 0.025.


def playoff_scores(champions: Sequence[Policy]) -> Array:
    """Return each champion's mean score against all the others, on validation episodes.

    Each pair plays as many games as a validation has, and at least 400 if the game is compiled.
    """
    player = champions[0].player
    games = champions[0].notes["val"]["episodes"]
    games = max(games, _LEAST_COMPILED_GAMES if player.is_compiled else 0)
    seeds = held_out_seeds("val", games, bits=player.game.seed_bits)
    are_partners = not player.game.scores_outcomes
    totals = np.zeros(len(champions))
    with launch(Local(), "auto", [player]) as backend:
        for (first, one), (second, other) in itertools.combinations(enumerate(champions), 2):
            rival = opponent_of(f"champion {second}", other)
            facing = dataclasses.replace(one.player, opponents=(rival,))
            evaluator = Evaluator(backend)
            evaluator.prepare(facing)
            measures = evaluator.evaluate(Request(facing, one.genome[None], seeds)).measures[0]
            score = measures[:, player.game.stats.index("score")].mean()
            totals[[first, second]] += score, score if are_partners else WON - score
    return totals / (len(champions) - 1)
