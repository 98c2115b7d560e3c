"""The compiled loop for a net with a lane pass: 8 or 16 genomes play side by side.

Each lane claims episodes of one genome, so that it loads the weights once, and then claims more.
When the queue is empty, it helps another lane with the rest of its claim.
"""

from typing import NamedTuple

import numpy as np

from evo.algorithms.recipes.breeding import build
from evo.nets.base import LanePass, Workspace
from evo.nets.views import lane_of
from evo.policies.base import PolicyState
from evo.policies.direct import DirectPlayer
from evo.rollout.compiled_step import Batch, compiled_step, new_slots
from evo.rollout.lane_step import lane_kernels_of, new_vectors, plain_step, vector_step
from evo.rollout.queue import Loop, Queue, claim, claim_size
from games.core.contract import Array, Record, new_records
from games.jit.kernel import link, trusted_kernel, with_fixed_types

_CLAIM = [("genome", np.int64), ("next", np.int64), ("stop", np.int64)]


class _Lanes(NamedTuple):
    """What the loop keeps. The first four have an item for each lane."""

    states: Array
    slots: Array
    claims: Array
    """The episodes that a lane has claimed, and that have not begun."""
    loaded: Array
    """The genome whose weights a lane holds, or −1."""
    genes: Array
    """Room to build a genome."""
    vectors: Record
    """What the observer's `lane_kernels` keep."""


def lane_loop(player: DirectPlayer, policy_state: PolicyState, lane_pass: LanePass) -> Loop:
    """Build the loop. The policy state lends the observer its memory and its rows."""
    begin = compiled_step(player, player.skips_laps).begin
    forget = player.wiring.forget
    width, load = lane_pass.lanes, lane_pass.load
    inputs_shape = (player.observer.rows, player.net.inputs + player.net.carried, width)
    kernels = lane_kernels_of(player)
    enter = kernels.enter if kernels else _enter_nothing
    step_lanes = (
        vector_step(player, lane_pass, kernels) if kernels else plain_step(player, lane_pass)
    )

    @link
    def play(
        batch: Batch, queue: Queue, policy_state: PolicyState, work: Workspace, lanes: _Lanes
    ) -> None:
        states, slots, claims, loaded, genes, vectors = lanes
        size = claim_size(queue, width, 1)
        # A few episodes are shared among the threads, and do not all go to the first.
        most_playing = min(max(queue.share, 1), width)
        loaded[:] = -1
        may_wait = True
        playing = 0
        while True:
            lane = 0
            while may_wait and playing < most_playing:
                while slots[lane].is_playing:
                    lane += 1
                genome, episode = _next_episode(queue, size, claims, lane)
                may_wait = genome >= 0
                if may_wait:
                    if genome != loaded[lane]:
                        build(queue.genomes, genome, genes)
                        load(work, genes, lane)
                        loaded[lane] = genome
                    begin(batch, states[lane], slots[lane], genome, episode)
                    forget(lane_of(work.inputs, lane, inputs_shape))
                    enter(vectors, lane, states[lane], batch.tables)
                    playing += 1
            if not playing:
                return
            playing -= step_lanes(batch, policy_state, work, states, slots, vectors)

    lanes = _Lanes(
        states=player.game.new_states(width),
        slots=new_slots(player, width),
        claims=new_records(_CLAIM, width),
        loaded=np.full(width, -1),
        genes=np.zeros(player.genes, np.float32),
        vectors=new_vectors(kernels.fields if kernels else ("unused",), width),
    )
    work, call = lane_pass.new_workspace(), with_fixed_types(play)
    return lambda batch, queue: call(batch, queue, policy_state, work, lanes)


@trusted_kernel
def _enter_nothing(vectors: Record, lane: int, state: Record, tables: Record) -> None:
    pass


@trusted_kernel
def _next_episode(queue: Queue, size: int, claims: Array, lane: int) -> tuple[int, int]:
    """Return the genome and the seed that a free lane plays next, or −1 twice if none waits."""
    own = claims[lane]
    if own.next == own.stop:
        own.genome, own.next, own.stop = claim(queue, size)
    for step in range(len(claims)):
        other = claims[lane - step]
        if other.next < other.stop:
            other.next += 1
            return other.genome, other.next - 1
    return -1, -1
