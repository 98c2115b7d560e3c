"""Round robins, and the one that finds the best of some self-play runs."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from evo.backends.dispatcher import Backend
from evo.backends.launch import Local, launch
from evo.config.opponents import SELF
from evo.evaluation.evaluator import Evaluator
from evo.evaluation.request import Request
from evo.plugins.allowed import AllowedCode
from evo.plugins.named import NeedsCodeError
from evo.policies.base import Opponent, Player
from evo.rollout.seeds import held_out_seeds
from evo.store.opponents import opponent_of
from evo.store.policy import Policy, load_policy
from evo.store.saved_run import SavedRun
from games.core.contract import Array
from games.core.two_players import WON

_LEAST_COMPILED_GAMES = 400  # A pair's score then has a standard error of at most 0.025.


def pairings(players: Sequence[Opponent]) -> Iterator[tuple[int, int, Player]]:
    """Yield the indices of each pair, and the first one's player as it faces the second."""
    for (first, one), (second, other) in itertools.combinations(enumerate(players), 2):
        yield first, second, dataclasses.replace(one.player, opponents=(other,))


def round_robin(
    players: Sequence[Opponent],
    seeds: Array,
    backend: Backend,
    progress: Callable[[int], None] | None = None,
) -> Iterator[tuple[int, int, Array]]:
    """Yield the indices of each pair, and the first one's measures: (episodes, measures)."""
    for first, second, facing in pairings(players):
        evaluator = Evaluator(backend)
        evaluator.prepare(facing)
        result = evaluator.evaluate(Request(facing, players[first].genome[None], seeds), progress)
        yield first, second, result.measures[0]


def needs_playoff(runs: Sequence[SavedRun]) -> bool:
    """Return whether each run was validated against its own hall, so that no scores compare."""
    return len(runs) > 1 and SELF in runs[0].champion_meta["val"].get("opponents", ())


def playoff_winner(runs: Sequence[SavedRun], code: AllowedCode | None) -> SavedRun:
    """Return the run whose champion does best against the others.

    Playing may need a user's `code`. A caller without any then gets the first run, as an example.
    """
    try:
        champions = [load_policy(run.path, code or AllowedCode()) for run in runs]
    except NeedsCodeError:
        if code is not None:
            raise
        return runs[0]
    return runs[int(playoff_scores(champions).argmax())]


def playoff_scores(champions: Sequence[Policy]) -> Array:
    """Return each champion's mean score against all the others, on validation episodes.

    Each pair plays as many games as a validation has, and at least 400 if the game is compiled.
    """
    champions = [champion.under_validation_rules() for champion in champions]
    player = champions[0].player
    games = champions[0].notes["val"]["episodes"]
    games = max(games, _LEAST_COMPILED_GAMES if player.is_compiled else 0)
    seeds = held_out_seeds("val", games, bits=player.game.seed_bits)
    are_partners = not player.game.scores_outcomes
    totals = np.zeros(len(champions))
    players = [opponent_of(f"champion {index}", one) for index, one in enumerate(champions)]
    with launch(Local(), "auto", [player]) as backend:
        for first, second, measures in round_robin(players, seeds, backend):
            score = measures[:, player.game.stats.index("score")].mean()
            totals[[first, second]] += score, score if are_partners else WON - score
    return totals / (len(champions) - 1)
