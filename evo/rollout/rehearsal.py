"""Plays a few steps with a player that has plain Python in it, before its episodes count.

That compiles each kernel that the Python loop calls. It also shows whether a seed repeats.
"""

import contextlib
import threading
import time

import numpy as np

from evo.policies.base import Player
from evo.rollout.python_step import Match, Thinker

_SEEDS = 8
_STEPS = 20
_ENOUGH_SECONDS = 2  # A slow game is not given further seeds after this.


class Rehearsal:
    """Plays the start of a few episodes twice, with random moves, on a state of its own."""

    def __init__(self, player: Player, stopped: threading.Event) -> None:
        self.player = player
        self.genome = np.zeros(player.genes, np.float32)
        self.seed = 0
        """That of the episode which is under way."""
        self.episodes_left = 2 * _SEEDS
        self.warning = ""
        """After `play`, what the user should be told, if anything."""
        self._stopped = stopped

    def play(self) -> None:
        """Rehearse. An error is left for a real episode to meet, which has a genome to blame."""
        game = self.player.game
        with contextlib.suppress(Exception, SystemExit):
            state = game.new_states(1)[0]
            try:
                is_repeatable = self._repeats(Match(game, self.player.tables, state))
            finally:
                if game.close_state:
                    game.close_state(state)
            if not is_repeatable:
                self.warning = (
                    f"game={game.name} ignores its seed, or remembers earlier episodes: one seed "
                    "and the same actions gave two different episodes. Results will not repeat. "
                    "Take all chance from the seed that `reset` gets. In a Gymnasium environment, "
                    "call super().reset(seed=seed), and draw from self.np_random."
                )

    def _repeats(self, match: Match) -> bool:
        thinker = Thinker(self.player, self.player.new_state())
        thinker.load(self.genome)
        first = self._trace(match, thinker)
        deadline = time.monotonic() + _ENOUGH_SECONDS  # By now all is compiled.
        while self._trace(match, thinker) == first:
            if self.episodes_left == 0 or time.monotonic() > deadline:
                return True
            self.seed += 1
            first = self._trace(match, thinker)
        return False

    def _trace(self, match: Match, thinker: Thinker) -> list[int]:
        """Play the start of an episode. Return hashes of all that was seen, and of the score."""
        game = match.game
        rng = np.random.default_rng(self.seed)
        seen = []
        match.begin(self.seed)
        thinker.start(self.seed)
        while match.goes_on and match.steps < _STEPS:
            if self._stopped.is_set():
                raise InterruptedError("The run has ended.")
            thinker.think(match)
            seen.append(hash(thinker.policy_state.rows.tobytes() + thinker.allowed.tobytes()))
            thinker.values[:] = rng.normal(size=len(game.actions))
            action = thinker.choose()
            thinker.remember(action)
            match.advance(action)
        self.episodes_left -= 1
        return [*seen, hash(str(match.stats()["score"]))]
