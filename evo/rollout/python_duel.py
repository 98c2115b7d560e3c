"""Both players' side of the play step in Python. It gives the same bits as `duel_step`."""

from typing import Any

import numpy as np

from evo.policies.base import Player, PolicyState
from evo.rollout.duel import (
    is_noisy,
    new_noise,
    random_move,
    rival_seed,
    rivals_of,
    seed_noise,
    side_of,
)
from evo.rollout.python_step import Match, Thinker
from games.core.contract import Array


class Duellists(Thinker):
    """A player and its opponents as one thinker. The mover thinks, and noise may overrule it."""

    def __init__(self, player: Player, policy_state: PolicyState) -> None:
        super().__init__(player, policy_state)
        game = player.game
        self._side_to_move = game.side_to_move
        self._own = self._mover = self._rival = Thinker(player, policy_state)
        self._rivals: dict[Player, Thinker] = {}
        self._rng = new_noise(game)
        self._noisy_move: int | None = None

    def start(self, seed: int) -> None:
        groups = rivals_of(self.player, np.array([seed]))
        kind, genomes, (number,) = next(group for group in groups if group.pairing[0] >= 0)
        if kind not in self._rivals:
            self._rivals[kind] = Thinker(kind, kind.new_state())
        self._rival = self._rivals[kind]
        self._rival.load(genomes[number])
        self._rival.start(rival_seed(seed))
        self._own.start(seed)
        seed_noise(self._rng, seed)
        self.side = side_of(seed)

    def think(self, match: Match) -> None:
        is_ours = self._side_to_move(match.state, match.tables) == self.side
        self._mover = self._own if is_ours else self._rival
        self._mover.think(match)
        self.values, self.allowed = self._mover.values, self._mover.allowed
        self._noisy_move = random_move(self._rng, match.legal()) if is_noisy(self._rng) else None

    def gather(self, match: Match, sums: Array) -> None:
        if self._mover is self._own:
            self._own.gather(match, sums)

    def choose(self) -> Any:
        choice = self._mover.choose()
        return choice if self._noisy_move is None else self._noisy_move

    def remember(self, action: Any) -> None:
        self._mover.remember(action)
