"""The part around the evaluator that shares the episodes out among variants of a game."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from evo.evaluation.request import Evaluates, Pending, Request, Result, joined
from evo.policies.base import Player


@dataclasses.dataclass(frozen=True)
class Variants:
    """Deals the seeds to the variants in turn. All genomes play a seed in the same variant."""

    evaluator: Evaluates
    players: Callable[[Player], Sequence[Player]]
    """Returns a player in each variant of its game."""

    def submit(self, request: Request) -> Pending[Result]:
        """Start the episodes of all variants."""
        players = self.players(request.player)
        in_a_row = 2 if request.player.game.is_for_two else 1  # Both sides play one variant.
        turns = (request.first_episode + np.arange(len(request.seeds))) // in_a_row % len(players)
        playing: list[Pending[Result]] = []

        def cancel() -> None:
            for one in playing:
                one.cancel()

        def gather() -> Result:
            try:
                whole = joined([one.result() for one in playing], axis=1)
            finally:
                cancel()
            order = np.argsort(np.argsort(turns, kind="stable"))  # That of the seeds
            return dataclasses.replace(
                whole,
                request=request,
                measured=whole.measures.take(order, axis=1),
                values=None if whole.values is None else whole.values.take(order, axis=1),
                cells=request.cells,
            )

        for turn in np.unique(turns):
            seeds = request.seeds[turns == turn]
            part = request._replace(player=players[turn], seeds=seeds, needs_stats=True)
            playing.append(self.evaluator.submit(part))
        return Pending(gather, cancel)
