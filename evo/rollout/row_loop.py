"""The compiled loop for a net on an observer: one genome plays several episodes at once.

The episodes' rows go through the net together, so they share each load of a weight.
"""

from typing import NamedTuple

import numpy as np

from evo.algorithms.recipes.breeding import build
from evo.nets.base import Workspace
from evo.nets.views import columns_of
from evo.policies.base import PolicyState
from evo.policies.direct import DirectPlayer
from evo.policies.feeding import view_feeder
from evo.rollout.compiled_step import Batch, compiled_look, compiled_step, new_slots
from evo.rollout.queue import Loop, Queue, claim, claim_size
from games.core.contract import Array
from games.jit.kernel import link, with_fixed_types

_EPISODES_AT_ONCE = 6


class _Episodes(NamedTuple):
    """Room for the episodes under way. Each has the same place in the first two arrays."""

    states: Array
    slots: Array
    order: Array
    """The episodes that are in use come first. Their rows are in this order in the workspace."""
    genes: Array
    """Room to build a genome."""


def row_loop(player: DirectPlayer, policy_state: PolicyState) -> Loop:
    """Build the loop. The policy state lends the observer its memory and its rows."""
    begin, choose, _, advance = compiled_step(player, player.skips_laps)
    _, values_in, hand_on, forget = player.wiring
    load, forward = player.bare_net.load, player.bare_net.forward
    rows = player.observer.rows
    features = player.net.inputs
    look = compiled_look(player, view_feeder(player.observer.observe, rows, features))

    @link
    def play(
        batch: Batch, queue: Queue, policy_state: PolicyState, work: Workspace, episodes: _Episodes
    ) -> None:
        states, slots, order, genes = episodes
        size = claim_size(queue, 1, _EPISODES_AT_ONCE)
        loaded = -1
        while True:
            genome, started, stop = claim(queue, size)
            if started == stop:
                return
            if genome != loaded:
                build(queue.genomes, genome, genes)
                load(work, genes)
                loaded = genome
            playing = 0
            while playing > 0 or started < stop:
                while playing < len(order) and started < stop:
                    index = order[playing]
                    begin(batch, states[index], slots[index], genome, started)
                    forget(work.inputs[playing * rows :])
                    started += 1
                    playing += 1

                for place in range(playing):
                    index = order[place]
                    seen = columns_of(work.inputs[place * rows :], 0, (rows, features))
                    look(batch, states[index], slots[index], policy_state, seen)
                forward(work, playing * rows)

                for place in range(playing - 1, -1, -1):
                    index = order[place]
                    slot = slots[index]
                    choose(slot, values_in(work.outputs[place * rows :]))
                    inputs = work.inputs[place * rows :]
                    hand_on(work.next_memory[place * rows :], slot.action, inputs)
                    if not advance(batch, states[index], slot):
                        # The last episode moves up into the free place, with its memory.
                        playing -= 1
                        order[place] = order[playing]
                        order[playing] = index
                        hand_on(work.inputs[playing * rows :, features:], 0, inputs)

    episodes = _Episodes(
        states=player.game.new_states(_EPISODES_AT_ONCE),
        slots=new_slots(player, _EPISODES_AT_ONCE),
        order=np.arange(_EPISODES_AT_ONCE, dtype=np.uint32),
        genes=np.zeros(player.genes, np.float32),
    )
    work, call = player.bare_net.new_workspace(_EPISODES_AT_ONCE * rows), with_fixed_types(play)
    return lambda batch, queue: call(batch, queue, policy_state, work, episodes)
