"""The play step for compiled loops: legal moves, observing, choosing, stepping, cutting off, and
measuring. A loop only decides which episodes are played together.

`python_step` does the same for a player with plain Python in it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from evo.algorithms.recipes.recipe import Genomes, read_only
from evo.policies.base import Player, PolicyState
from evo.rollout.choice import best_action
from evo.rollout.gathering import gathers, input_scaler
from games.core.contract import Array, Record, new_records
from games.core.errors import InputError
from games.jit.kernel import Function, link


class Batch(NamedTuple):
    """What the episodes of some genomes on some seeds read and write."""

    params: Array
    """float64 (genomes, constants): what each genome makes of an agent's constants."""
    seeds: Array
    """uint32 (seeds,)."""
    measures: Array
    """float64 (genomes, seeds, measures), filled in as each episode ends."""
    tables: Record

    @classmethod
    def of(cls, player: Player, genomes: Genomes, seeds: Array, measures: Array) -> "Batch":
        """Return a batch with the very array types that the loops are compiled for."""
        require_genomes(player, genomes)
        params = read_only(player.params(cast(Array, genomes)), np.float64)
        return cls(params, read_only(seeds, np.uint32), measures, player.tables)

    @classmethod
    def for_one_genome(cls, player: Player, genome: Array, seeds: Array) -> "Batch":
        """Return a batch of one genome (genes,), with room for its measures."""
        measures = np.zeros((1, len(seeds), player.game.measures))
        return cls.of(player, genome[None], seeds, measures)


def require_genomes(player: Player, genomes: Genomes) -> None:
    """Raise InputError unless the shape is (any, genes). Our kernels check no bounds."""
    if genomes.ndim != 2 or genomes.shape[1] != player.genes:
        raise InputError(f"Expected genomes of shape (any, {player.genes}), got {genomes.shape}.")


class Step(NamedTuple):
    """The kernels of a step. An episode's `slot` is one of `new_slots`."""

    begin: Callable[[Batch, Record, Record, int, int], None]
    """`begin(batch, state, slot, genome, episode)` starts an episode of the batch."""
    choose: Callable[[Record, Array], None]
    """`choose(slot, values)` sets `slot.action` to the best of `slot.legal`. In a continuous game
    it sets `slot.values`."""
    decide: Callable[[Batch, Record, Record, PolicyState], None]
    """`decide(batch, state, slot, policy_state)` has the policy value the moves, and chooses."""
    advance: Callable[[Batch, Record, Record], bool]
    """`advance(batch, state, slot)` plays `slot.action`, and returns whether the episode goes on.
    If it does not, the episode is measured."""


def new_slots(player: Player, count: int) -> Array:
    """Return `count` records, each for what a loop knows of one episode beside its state."""
    actions = len(player.game.actions)
    fields = [
        ("is_playing", np.int64),
        ("genome", np.int64),
        ("episode", np.int64),
        ("age", np.int64),
        ("skipped", np.int64),
        ("action", np.int64),
        ("values", np.float64, (actions,)),
        ("legal", np.uint8, (actions,)),  # Numba has no bool arrays inside records.
    ]
    return new_records(fields, count)


def checked_step(player: Player) -> Function:
    """Return the game's `step`. A user's is made to raise an error where it returns None."""
    step: Any = player.game.step
    if player.is_trusted:
        return player.game.step

    @link
    def checked(state: Record, tables: Record, action: Any) -> bool:
        goes_on = step(state, tables, action)
        if goes_on is None:
            raise TypeError("`step` returned None. It must return whether the game goes on.")
        return bool(goes_on)

    return checked


def compiled_step(player: Player, skips_laps: bool = False) -> Step:
    """Build the step for a player that is all kernels.

    If it `skips_laps`, the steps that were not played are measured after the game's own measures.
    """
    game = player.game
    reset, step, measure = game.reset, checked_step(player), game.measure
    find_moves = player.find_moves
    think = player.functions.think
    may_have_no_move = not player.is_trusted
    actions = len(game.actions)
    max_steps = game.max_steps or 0
    is_continuous = game.continuous
    skip_laps: Any = game.skip_laps if skips_laps else None
    measures = game.measures
    has_sums = gathers(player)

    @link
    def begin(batch: Batch, state: Record, slot: Record, genome: int, episode: int) -> None:
        reset(state, batch.tables, int(np.int64(batch.seeds[episode])))
        slot.is_playing = True
        slot.genome = genome
        slot.episode = episode
        slot.age = slot.skipped = 0
        if has_sums:
            batch.measures[genome, episode, measures:] = 0

    @link
    def choose(slot: Record, values: Array) -> None:
        if is_continuous:
            for action in range(actions):
                slot.values[action] = values[action]
        else:
            slot.action = best_action(values, slot.legal, actions)

    @link
    def decide(batch: Batch, state: Record, slot: Record, policy_state: PolicyState) -> None:
        think(state, batch.tables, policy_state, slot.values[:])
        if not is_continuous:
            find_moves(state, batch.tables, policy_state.memory, slot.legal[:])
        choose(slot, slot.values)

    @link
    def advance(batch: Batch, state: Record, slot: Record) -> bool:
        if is_continuous:
            goes_on = step(state, batch.tables, slot.values[:])
        elif may_have_no_move and slot.action < 0:
            raise ValueError("No action is legal, but `step` has not ended the game.")
        else:
            goes_on = step(state, batch.tables, slot.action)
        if max_steps:
            slot.age += 1
            goes_on = goes_on and slot.age < max_steps
        if not goes_on:
            out = batch.measures[slot.genome, slot.episode]
            measure(state, batch.tables, out[:measures] if has_sums else out)
            if skips_laps:
                out[measures] = slot.skipped
            slot.is_playing = False
        elif skips_laps:
            slot.skipped += skip_laps(state, batch.tables)
        return bool(goes_on)

    return Step(begin, choose, decide, advance)


def compiled_look(player: Player, feed: Function) -> Function:
    """Build the first half of `decide`, for a loop that runs the net for several episodes at once.

    `look(batch, state, slot, policy_state, inputs)` finds the moves, and fills the inputs.
    """
    find_moves = player.find_moves
    actions = len(player.game.actions)
    is_continuous = player.game.continuous
    always_looks = is_continuous or player.remembers or gathers(player)
    scale = input_scaler(player)

    @link
    def look(
        batch: Batch, state: Record, slot: Record, policy_state: PolicyState, inputs: Array
    ) -> None:
        moves = 0
        if not is_continuous:
            find_moves(state, batch.tables, policy_state.memory, slot.legal[:])
            for action in range(actions):
                moves += slot.legal[action]
        if always_looks or moves > 1:  # A forced move is played whatever the net says.
            feed(state, batch.tables, policy_state.memory, policy_state.rows, inputs)
            scale(batch, slot, policy_state, inputs)

    return look
