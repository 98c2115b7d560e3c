"""The compiled loop for a net on an observer: one genome plays several episodes at once.

The episodes' rows go through the net together, so they share each load of a weight.
"""

from typing import NamedTuple

import numpy as np

from evo.nets.base import Workspace
from evo.nets.views import columns_of
from evo.policies.base import Head
from evo.policies.direct import DirectPlayer
from evo.policies.feeding import view_feeder
from evo.rollout.compiled_step import Batch, compiled_look, compiled_step, new_seats
from games.contract import Array
from games.kernel import link

_EPISODES_AT_ONCE = 6


class _Slots(NamedTuple):
    """Room for the episodes under way. Each has the same place in the first two arrays."""

    states: Array
    seats: Array
    order: Array
    """The slots that are in use come first. Their rows are in this order in the workspace."""


def play_in_rows(player: DirectPlayer, batch: Batch, head: Head) -> None:
    """Play a batch. The head lends the observer its memory and its rows."""
    begin, choose, _, advance = compiled_step(player, player.skips_laps)
    _, values_in, hand_on, forget = player.wiring
    load, forward = player.net.load, player.net.forward
    rows = player.observer.rows
    features = player.net.inputs
    look = compiled_look(player, view_feeder(player.observer.observe, rows, features))

    @link
    def play(batch: Batch, head: Head, work: Workspace, slots: _Slots) -> None:
        states, seats, order = slots
        for genome in range(len(batch.genomes)):
            load(work, batch.genomes[genome])
            started = 0
            playing = 0
            while playing > 0 or started < len(batch.seeds):
                while playing < len(order) and started < len(batch.seeds):
                    slot = order[playing]
                    begin(batch, states[slot], seats[slot], genome, started)
                    forget(work.inputs[playing * rows :])
                    started += 1
                    playing += 1

                for place in range(playing):
                    slot = order[place]
                    seen = columns_of(work.inputs[place * rows :], 0, (rows, features))
                    look(batch, states[slot], seats[slot], head, seen)
                forward(work, playing * rows)

                for place in range(playing - 1, -1, -1):
                    slot = order[place]
                    seat = seats[slot]
                    choose(seat, values_in(work.outputs[place * rows :]))
                    inputs = work.inputs[place * rows :]
                    hand_on(work.next_memory[place * rows :], seat.action, inputs)
                    if not advance(batch, states[slot], seat):
                        # The last episode moves up into the free place, with its memory.
                        playing -= 1
                        order[place] = order[playing]
                        order[playing] = slot
                        hand_on(work.inputs[playing * rows :, features:], 0, inputs)

    slots = _Slots(
        states=player.game.new_states(_EPISODES_AT_ONCE),
        seats=new_seats(player, _EPISODES_AT_ONCE),
        order=np.arange(_EPISODES_AT_ONCE, dtype=np.uint32),
    )
    play(batch, head, player.net.new_workspace(_EPISODES_AT_ONCE * rows), slots)
