"""A match in which the caller makes one side's moves. Opponents and noise play as in a rollout."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evo.policies.base import Opponent, Player
from evo.rollout import duel
from evo.rollout.python_step import Match, Thinker
from games.core.contract import Game


class OpenMatch(Match):
    """After `begin` and after `play`, it is the caller's move, or the episode has ended."""

    def __init__(self, game: Game, opponents: Sequence[Opponent] = ()) -> None:
        super().__init__(game, game.tables(), game.new_states(1)[0])
        self.seed = 0
        self.episodes = 0
        """How many have begun."""
        self.last_action: Any = None
        """What was last played for the caller in this episode. Noise may have chosen it."""
        self._opponents = opponents
        self._rivals: dict[Player, Thinker] = {}
        self._noise = duel.new_noise(game)

    def begin(self, seed: int) -> None:
        super().begin(seed)
        self.seed, self.last_action = seed, None
        self.episodes += 1
        if not self._opponents:
            return
        opponent = self._opponents[duel.opponent_numbers(np.array([seed]), len(self._opponents))[0]]
        if opponent.player not in self._rivals:
            self._rivals[opponent.player] = Thinker(opponent.player, opponent.player.new_state())
        self._rival = self._rivals[opponent.player]
        self._rival.load(opponent.genome)
        self._rival.start(duel.rival_seed(seed))
        duel.seed_noise(self._noise, seed)
        self.side = duel.side_of(seed)
        self._answer()

    def play(self, action: Any) -> None:
        """Play the caller's legal action, and then any moves of the opponent."""
        self.last_action = self._with_noise(action) if self._opponents else action
        self.advance(self.last_action)
        if self._opponents:
            self._answer()

    def _answer(self) -> None:
        while self.goes_on and self.game.side_to_move(self.state, self.tables) != self.side:
            self._rival.think(self)
            action = self._with_noise(self._rival.choose())
            self._rival.remember(action)
            self.advance(action)

    def _with_noise(self, action: int) -> int:
        return duel.random_move(self._noise, self.legal()) if duel.is_noisy(self._noise) else action
