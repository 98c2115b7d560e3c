"""The compiled loop that suits any player. It plays one episode at a time."""

import numpy as np

from evo.algorithms.recipes.breeding import build
from evo.policies.base import Player, PolicyState
from evo.rollout.compiled_step import Batch, compiled_step, new_slots
from evo.rollout.gathering import gatherer
from evo.rollout.queue import Loop, Queue, claim, claim_size
from games.core.contract import Array, Record
from games.jit.kernel import link, with_fixed_types


def single_loop(player: Player, policy_state: PolicyState, state: Record) -> Loop:
    """Build the loop, which plays on the given policy state and state."""
    begin, _, decide, advance = compiled_step(player)
    load, start, _, remember = player.functions
    gather = gatherer(player)

    @link
    def play(
        batch: Batch,
        queue: Queue,
        policy_state: PolicyState,
        state: Record,
        slot: Record,
        genes: Array,
    ) -> None:
        size = claim_size(queue, 1, 1)
        loaded = -1
        while True:
            genome, first, stop = claim(queue, size)
            if first == stop:
                return
            if genome != loaded:
                build(queue.genomes, genome, genes)
                load(policy_state, genes, batch.params[genome])
                loaded = genome
            for episode in range(first, stop):
                begin(batch, state, slot, genome, episode)
                start(policy_state, int(np.int64(batch.seeds[episode])))
                goes_on = True
                while goes_on:
                    decide(batch, state, slot, policy_state)
                    gather(batch, state, slot, policy_state)
                    remember(policy_state, slot.action)
                    goes_on = advance(batch, state, slot)

    slot, genes = new_slots(player, 1)[0], np.zeros(player.genes, np.float32)
    call = with_fixed_types(play)
    return lambda batch, queue: call(batch, queue, policy_state, state, slot, genes)
