"""The compiled loop that suits any player. It plays one episode at a time."""

import numpy as np

from evo.policies.base import Head, Player
from evo.rollout.compiled_step import Batch, compiled_step, new_seats
from games.contract import Record
from games.kernel import link


def play_singly(player: Player, batch: Batch, head: Head, state: Record) -> None:
    """Play a batch with the given head and state."""
    begin, _, decide, advance = compiled_step(player)
    load, start, _, remember = player.mind

    @link
    def play(batch: Batch, head: Head, state: Record, seat: Record) -> None:
        for genome in range(len(batch.genomes)):
            load(head, batch.genomes[genome], batch.params[genome])
            for episode in range(len(batch.seeds)):
                begin(batch, state, seat, genome, episode)
                start(head, int(np.int64(batch.seeds[episode])))
                goes_on = True
                while goes_on:
                    decide(batch, state, seat, head)
                    remember(head, seat.action)
                    goes_on = advance(batch, state, seat)

    play(batch, head, state, new_seats(player, 1)[0])
