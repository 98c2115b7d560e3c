"""One step in every lane of `lane_loop`: lane by lane, or by an observer's `lane_kernels`.

Either form is a kernel `step(batch, policy_state, work, states, slots, vectors)`, which returns how
many episodes have ended.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from evo.nets.aligned import aligned_zeros
from evo.nets.base import LanePass, Workspace
from evo.nets.views import lane_of
from evo.policies.base import PolicyState
from evo.policies.direct import DirectPlayer
from evo.policies.feeding import view_feeder
from evo.rollout.compiled_step import Batch, compiled_look, compiled_step
from evo.rollout.gathering import gathers, input_scaler
from games.core.contract import Array, LaneKernels, Record
from games.jit.kernel import Function, link


def lane_kernels_of(player: DirectPlayer) -> LaneKernels | None:
    """Return the observer's vector code, unless a subclass could have broken what it assumes."""
    is_declared = player.observer.declares("lane_kernels") and player.game.declares("step")
    return player.observer.lane_kernels if is_declared and player.is_trusted else None


def new_vectors(fields: tuple[str, ...], lanes: int) -> Record:
    """Return the zeroed record of lane kernels, which starts on a cache line."""
    kind = np.dtype([(field, np.uint32, (lanes,)) for field in fields], align=True)
    return aligned_zeros(len(fields) * lanes).view((np.record, kind))[0]


def plain_step(player: DirectPlayer, lane_pass: LanePass) -> Function:
    """Build the step in which only the net runs in vectors."""
    _, choose, _, advance = compiled_step(player, player.skips_laps)
    _, values_in, _, _ = player.wiring
    rows, net = player.observer.rows, player.net
    lanes, forward = lane_pass.lanes, lane_pass.forward
    features_shape, outputs_shape = (rows, net.inputs, lanes), (rows, net.outputs, lanes)
    look = compiled_look(player, view_feeder(player.observer.observe, rows, net.inputs))
    remember = _rememberer(player, lanes)

    @link
    def step(
        batch: Batch,
        policy_state: PolicyState,
        work: Workspace,
        states: Array,
        slots: Array,
        vectors: Record,
    ) -> int:
        for lane in range(lanes):
            if slots[lane].is_playing:
                features = lane_of(work.inputs, lane, features_shape)
                look(batch, states[lane], slots[lane], policy_state, features)
        forward(work)
        # All lanes choose before any steps, so that the choices overlap in the processor.
        for lane in range(lanes):
            if slots[lane].is_playing:
                choose(slots[lane], values_in(lane_of(work.outputs, lane, outputs_shape)))
        ended = 0
        for lane in range(lanes):
            if slots[lane].is_playing:
                remember(work, lane, slots[lane].action)
                ended += not advance(batch, states[lane], slots[lane])
        return ended

    return step


def vector_step(player: DirectPlayer, lane_pass: LanePass, kernels: LaneKernels) -> Function:
    """Build the step in which the game's own functions play only what the `kernels` leave."""
    _, choose, _, advance = compiled_step(player, player.skips_laps)
    _, enter, observe, step_together, leave = kernels
    find_moves = player.find_moves
    lanes, forward = lane_pass.lanes, lane_pass.forward
    features_shape, outputs_shape = (1, player.net.inputs, lanes), (1, player.net.outputs, lanes)
    scale, has_scale = input_scaler(player), gathers(player)
    remember = _rememberer(player, lanes)

    @link
    def step(
        batch: Batch,
        policy_state: PolicyState,
        work: Workspace,
        states: Array,
        slots: Array,
        vectors: Record,
    ) -> int:
        observe(vectors, states, work.inputs)
        if has_scale:
            for lane in range(lanes):
                if slots[lane].is_playing:
                    features = lane_of(work.inputs, lane, features_shape)
                    scale(batch, slots[lane], policy_state, features)
        forward(work)
        for lane in range(lanes):
            remember(work, lane, 0)  # There is one row, whatever the action.
        unmoved = step_together(vectors, states, work.outputs)
        ended = 0
        while unmoved:
            lane = _lowest_bit(unmoved)
            unmoved &= unmoved - 1
            state, slot = states[lane], slots[lane]
            leave(vectors, lane, state)
            find_moves(state, batch.tables, policy_state.memory, slot.legal[:])
            choose(slot, lane_of(work.outputs, lane, outputs_shape)[0])
            if advance(batch, state, slot):
                enter(vectors, lane, state, batch.tables)
            else:
                ended += 1
        return ended

    return step


def _rememberer(player: DirectPlayer, lanes: int) -> Function:
    """Build `remember(work, lane, action)`, which hands a net's memory on to the next step."""
    hand_on = player.wiring.hand_on
    rows, net = player.observer.rows, player.net
    memory_shape, inputs_shape = (rows, net.carried, lanes), (rows, net.inputs + net.carried, lanes)

    @link
    def remember(work: Workspace, lane: int, action: int) -> None:
        next_memory = lane_of(work.next_memory, lane, memory_shape)
        hand_on(next_memory, action, lane_of(work.inputs, lane, inputs_shape))

    return remember


@intrinsic  # type: ignore[untyped-decorator]
def _lowest_bit(typing: Any, bits: Any) -> Any:
    """Return the number of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(False))

    return bits(bits), generate
