"""The compiled loop for a net with a lane pass: eight genomes play side by side.

Each lane plays the episodes of one genome, so that it loads the weights once, and then takes the
next genome that waits. When none is left, it helps another lane with the rest of its episodes.
"""

from typing import Any, NamedTuple

import numpy as np

from evo.nets.base import LanePass, Workspace
from evo.nets.views import lane_of
from evo.policies.base import PolicyState
from evo.policies.direct import DirectPlayer
from evo.policies.feeding import view_feeder
from evo.rollout.compiled_step import Batch, compiled_look, compiled_step, new_slots
from games.core.contract import LANES, Array
from games.jit.kernel import link, trusted_kernel


class _Lanes(NamedTuple):
    """What the loop keeps. The first three have an item for each lane."""

    states: Array
    slots: Array
    loaded: Array
    """The genome whose weights a lane holds, or −1."""
    begun: Array
    """For each genome, how many of its episodes have begun."""


def play_in_lanes(
    player: DirectPlayer, batch: Batch, policy_state: PolicyState, lane_pass: LanePass
) -> None:
    """Play a batch. The policy state lends the observer its memory and its rows."""
    begin, choose, _, advance = compiled_step(player, player.skips_laps)
    net = player.net
    rows = player.observer.rows
    features_shape = (rows, net.inputs)
    inputs_shape = (rows, net.inputs + net.carried)
    outputs_shape = (rows, net.outputs)
    memory_shape = (rows, net.carried)
    feed = view_feeder(player.observer.observe, rows, net.inputs)
    look = compiled_look(player, feed)
    _, values_in, hand_on, forget = player.wiring
    load, forward, new_workspace = lane_pass
    find_moves = player.find_moves
    is_declared = player.observer.declares("observe_lanes") and player.game.declares("state_fields")
    observe_lanes: Any = (
        player.observer.observe_lanes if is_declared and player.is_trusted else None
    )
    looks_at_all_lanes = observe_lanes is not None

    @link
    def play(batch: Batch, policy_state: PolicyState, work: Workspace, lanes: _Lanes) -> None:
        states, slots, loaded, begun = lanes
        waiting = len(batch.genomes) * len(batch.seeds)
        playing = 0
        while playing or waiting:
            for lane in range(LANES):
                if waiting and not slots[lane].is_playing:
                    genome = _next_genome(loaded, begun, lane, len(batch.seeds))
                    if genome != loaded[lane]:
                        load(work, batch.genomes[genome], lane)
                        loaded[lane] = genome
                    begin(batch, states[lane], slots[lane], genome, begun[genome])
                    forget(lane_of(work.inputs, lane, inputs_shape))
                    begun[genome] += 1
                    waiting -= 1
                    playing += 1
                if looks_at_all_lanes:
                    continue
                if slots[lane].is_playing:
                    features = lane_of(work.inputs, lane, features_shape)
                    look(batch, states[lane], slots[lane], policy_state, features)
            if looks_at_all_lanes:
                observe_lanes(states, batch.tables, work.inputs)
            forward(work)

            # All lanes choose before any steps, so that the choices overlap in the processor.
            for lane in range(LANES):
                if looks_at_all_lanes:
                    find_moves(
                        states[lane], batch.tables, policy_state.memory, slots[lane].legal[:]
                    )
                choose(slots[lane], values_in(lane_of(work.outputs, lane, outputs_shape)))

            for lane in range(LANES):
                if slots[lane].is_playing:
                    next_memory = lane_of(work.next_memory, lane, memory_shape)
                    hand_on(
                        next_memory, slots[lane].action, lane_of(work.inputs, lane, inputs_shape)
                    )
                    if not advance(batch, states[lane], slots[lane]):
                        playing -= 1

    lanes = _Lanes(
        states=player.game.new_states(LANES),
        slots=new_slots(player, LANES),
        loaded=np.full(LANES, -1),
        begun=np.zeros(len(batch.genomes), np.int64),
    )
    play(batch, policy_state, new_workspace(), lanes)


@trusted_kernel
def _next_genome(loaded: Array, begun: Array, lane: int, episodes: int) -> int:
    """Return the genome that a free lane plays next. Some episode must be waiting."""
    own = loaded[lane]
    if own >= 0 and begun[own] < episodes:
        return int(own)
    if begun[-1] == 0:  # Genomes are taken in order, and the last has not been.
        latest = -1
        for other in range(LANES):
            latest = max(latest, loaded[other])
        return latest + 1
    helped = 0
    while begun[loaded[helped]] == episodes:
        helped += 1
    return int(loaded[helped])
