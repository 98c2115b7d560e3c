"""The loop for a player with plain Python in it. It plays one episode at a time."""

import threading

from evo.policies.base import Head, Player
from evo.rollout.compiled_step import Batch
from evo.rollout.python_duel import Duellists
from evo.rollout.python_step import Match, Thinker
from games.contract import Array, Record
from games.two_players import TwoPlayerGame


def play_in_python(
    player: Player,
    batch: Batch,
    head: Head,
    state: Record,
    stopped: threading.Event,
    twins: Array | None = None,
) -> None:
    """Play a batch with the given head and state. Raise InterruptedError once `stopped` is set."""
    match = Match(player.game, batch.tables, state)
    is_duel = isinstance(player.game, TwoPlayerGame)
    thinker = Duellists(player, head, twins) if is_duel else Thinker(player, head)
    remembers = is_duel or player.remembers
    for genome, measures in zip(batch.genomes, batch.measures, strict=True):
        thinker.load(genome)
        for seed, out in zip(batch.seeds.tolist(), measures, strict=True):
            match.begin(seed)
            thinker.start(seed)
            match.side = thinker.side
            goes_on = True
            while goes_on:
                if stopped.is_set():
                    raise InterruptedError("The run has ended.")
                thinker.think(match)
                action = thinker.choose()
                if remembers:
                    thinker.remember(action)
                goes_on = match.advance(action)
            player.hand_in(head, out[player.game.measures :])
            match.measure(out[: player.game.measures])
