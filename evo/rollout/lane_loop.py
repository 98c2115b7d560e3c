"""The compiled loop for a net with a lane pass: eight genomes play side by side.

Each lane claims episodes of one genome, so that it loads the weights once, and then claims more.
When the queue is empty, it helps another lane with the rest of its claim.
"""

from typing import Any, NamedTuple

import numpy as np

from evo.algorithms.recipes.breeding import build
from evo.nets.base import LanePass, Workspace
from evo.nets.views import lane_of
from evo.policies.base import PolicyState
from evo.policies.direct import DirectPlayer
from evo.policies.feeding import view_feeder
from evo.rollout.compiled_step import Batch, compiled_look, compiled_step, new_slots
from evo.rollout.queue import Loop, Queue, claim, claim_size
from games.core.contract import LANES, Array, new_records
from games.jit.kernel import link, trusted_kernel, with_fixed_types

_CLAIM = [("genome", np.int64), ("next", np.int64), ("stop", np.int64)]


class _Lanes(NamedTuple):
    """What the loop keeps. All but the last have an item for each lane."""

    states: Array
    slots: Array
    claims: Array
    """The episodes that a lane has claimed, and that have not begun."""
    loaded: Array
    """The genome whose weights a lane holds, or −1."""
    genes: Array
    """Room to build a genome."""


def lane_loop(player: DirectPlayer, policy_state: PolicyState, lane_pass: LanePass) -> Loop:
    """Build the loop. The policy state lends the observer its memory and its rows."""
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
    def play(
        batch: Batch, queue: Queue, policy_state: PolicyState, work: Workspace, lanes: _Lanes
    ) -> None:
        states, slots, claims, loaded, genes = lanes
        size = claim_size(queue, LANES, 1)
        loaded[:] = -1
        may_wait = True
        playing = 0
        while playing or may_wait:
            for lane in range(LANES):
                # A few episodes are shared among the threads, and do not all go to the first.
                if may_wait and not slots[lane].is_playing and playing < max(queue.share, 1):
                    genome, episode = _next_episode(queue, size, claims, lane)
                    may_wait = genome >= 0
                    if may_wait:
                        if genome != loaded[lane]:
                            build(queue.genomes, genome, genes)
                            load(work, genes, lane)
                            loaded[lane] = genome
                        begin(batch, states[lane], slots[lane], genome, episode)
                        forget(lane_of(work.inputs, lane, inputs_shape))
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
        claims=new_records(_CLAIM, LANES),
        loaded=np.full(LANES, -1),
        genes=np.zeros(player.genes, np.float32),
    )
    work, call = new_workspace(), with_fixed_types(play)
    return lambda batch, queue: call(batch, queue, policy_state, work, lanes)


@trusted_kernel
def _next_episode(queue: Queue, size: int, claims: Array, lane: int) -> tuple[int, int]:
    """Return the genome and the seed that a free lane plays next, or −1 twice if none waits."""
    own = claims[lane]
    if own.next == own.stop:
        own.genome, own.next, own.stop = claim(queue, size)
    for step in range(LANES):
        other = claims[(lane + step) % LANES]
        if other.next < other.stop:
            other.next += 1
            return other.genome, other.next - 1
    return -1, -1
