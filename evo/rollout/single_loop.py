"""The compiled loop that suits any player. It plays one episode at a time."""

import numpy as np

from evo.policies.base import Player, PolicyState
from evo.rollout.compiled_step import Batch, compiled_step, new_slots
from games.core.contract import Record
from games.jit.kernel import link


def play_singly(player: Player, batch: Batch, policy_state: PolicyState, state: Record) -> None:
    """Play a batch with the given policy state and state."""
    begin, _, decide, advance = compiled_step(player)
    load, start, _, remember = player.functions

    @link
    def play(batch: Batch, policy_state: PolicyState, state: Record, slot: Record) -> None:
        for genome in range(len(batch.genomes)):
            load(policy_state, batch.genomes[genome], batch.params[genome])
            for episode in range(len(batch.seeds)):
                begin(batch, state, slot, genome, episode)
                start(policy_state, int(np.int64(batch.seeds[episode])))
                goes_on = True
                while goes_on:
                    decide(batch, state, slot, policy_state)
                    remember(policy_state, slot.action)
                    goes_on = advance(batch, state, slot)

    play(batch, policy_state, state, new_slots(player, 1)[0])
