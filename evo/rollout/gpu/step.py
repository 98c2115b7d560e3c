"""The play step as the GPU's loop calls it, for one player and for two.

Both have `begin` and `move`, which take `(batch, state, slot, policy_state, genome, other_side)`.
The slot names the episode, and `move` returns whether it goes on.
"""

from typing import Any, NamedTuple

import numpy as np

from evo.policies.base import PolicyState
from evo.rollout.compiled_step import Batch, compiled_step
from evo.rollout.duel_step import duel_step
from evo.rollout.gpu.thread_player import ThreadPlayer
from games.core.contract import Array, Record
from games.jit.kernel import Function, link, trusted_kernel


class RivalGenomes(NamedTuple):
    """The opponents of one kind."""

    genomes: Array
    params: Array
    pairing: Array
    """int64 (seeds,): which of them each episode is against."""


class OtherSide(NamedTuple):
    """What a thread needs in a game for two."""

    rivals: RivalGenomes
    policy_state: PolicyState
    noise: Record


def _called(linked: Any) -> Function:
    """Return a linked kernel in a form that is not pasted into its caller.

    There, Numba would drop writes to a policy state that the caller has made, as unused.
    """
    return trusted_kernel(linked.function)


def solo_step(ours: ThreadPlayer) -> tuple[Function, Function]:
    """Build `begin` and `move` for a game of one player."""
    begin_game, _, decide_inline, advance = compiled_step(ours.player)
    load, start, _, remember = ours.player.functions
    decide, with_genome = _called(decide_inline), ours.with_genome

    @link
    def begin(
        batch: Batch, state: Record, slot: Record, own: PolicyState, genome: Array, other: None
    ) -> None:
        load(own, genome, batch.params[slot.genome])
        begin_game(batch, state, slot, slot.genome, slot.episode)
        start(own, int(np.int64(batch.seeds[slot.episode])))

    @link
    def move(
        batch: Batch, state: Record, slot: Record, own: PolicyState, genome: Array, other: None
    ) -> bool:
        decide(batch, state, slot, with_genome(own, genome))
        remember(own, slot.action)
        return advance(batch, state, slot)

    return begin, move


def two_player_step(ours: ThreadPlayer, theirs: ThreadPlayer) -> tuple[Function, Function]:
    """Build `begin` and `move` for a game of two."""
    begin_duel, move_in_duel = map(_called, duel_step(ours.player, theirs.player))
    load, load_rival = ours.player.functions.load, theirs.player.functions.load
    with_genome, with_rivals_genome = ours.with_genome, theirs.with_genome
    genes = theirs.player.genes

    @link
    def begin(
        batch: Batch, state: Record, slot: Record, own: PolicyState, genome: Array, other: OtherSide
    ) -> None:
        rivals, number = other.rivals, other.rivals.pairing[slot.episode]
        load(own, genome, batch.params[slot.genome])
        load_rival(other.policy_state, rivals.genomes[number][:genes], rivals.params[number])
        begin_duel(batch, state, slot, own, other.policy_state, other.noise)

    @link
    def move(
        batch: Batch, state: Record, slot: Record, own: PolicyState, genome: Array, other: OtherSide
    ) -> Any:
        rivals_genome = other.rivals.genomes[other.rivals.pairing[slot.episode]][:genes]
        rival = with_rivals_genome(other.policy_state, rivals_genome)
        return move_in_duel(batch, state, slot, with_genome(own, genome), rival, other.noise)

    return begin, move
