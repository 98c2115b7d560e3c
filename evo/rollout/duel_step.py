"""The compiled play step for a game of two players."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evo.policies.base import Player, PolicyState
from evo.rollout.compiled_step import Batch, checked_step, compiled_step
from evo.rollout.duel import is_noisy, random_move, rival_seed, seed_noise, side_of
from evo.rollout.gathering import gatherer
from games.core.contract import Record
from games.core.moves import move_finder
from games.core.two_players import TwoPlayerGame
from games.jit.kernel import link


class DuelStep(NamedTuple):
    """Both kernels take `(batch, state, slot, policy_state, rival_state, noise)`."""

    begin: Callable[[Batch, Record, Record, PolicyState, PolicyState, Record], None]
    """Starts the episode that `slot.genome` and `slot.episode` name. Both players are loaded."""
    move: Callable[[Batch, Record, Record, PolicyState, PolicyState, Record], bool]
    """Plays a move of either side, and returns whether the episode goes on. If it does not, the
    episode is measured."""


def duel_step(player: Player, rival: Player) -> DuelStep:
    """Build the step for two players that are all kernels."""
    game = player.game
    assert isinstance(game, TwoPlayerGame)
    begin_game, _, decide, _ = compiled_step(player)
    decide_rival = compiled_step(rival).decide
    _, start, _, remember = player.functions
    _, start_rival, _, remember_rival = rival.functions
    step, mover, measure_side = checked_step(player), game.mover, game.measure_side
    find_legal = move_finder(game)
    max_steps, measures = game.max_steps or 0, game.measures
    gather = gatherer(player)

    @link
    def begin(
        batch: Batch,
        state: Record,
        slot: Record,
        ours: PolicyState,
        theirs: PolicyState,
        noise: Record,
    ) -> None:
        seed = int(np.int64(batch.seeds[slot.episode]))
        begin_game(batch, state, slot, slot.genome, slot.episode)
        start(ours, seed)
        start_rival(theirs, rival_seed(seed))
        seed_noise(noise, seed)

    @link
    def move(
        batch: Batch,
        state: Record,
        slot: Record,
        ours: PolicyState,
        theirs: PolicyState,
        noise: Record,
    ) -> bool:
        side = side_of(batch.seeds[slot.episode])
        is_ours = mover(state, batch.tables) == side
        if is_ours:
            decide(batch, state, slot, ours)
            gather(batch, state, slot, ours)
        else:
            decide_rival(batch, state, slot, theirs)
        if is_noisy(noise):
            find_legal(state, batch.tables, None, slot.legal[:])
            slot.action = random_move(noise, slot.legal[:])
        if slot.action < 0:
            raise ValueError("No action is legal, but `step` has not ended the game.")
        if is_ours:
            remember(ours, slot.action)
        else:
            remember_rival(theirs, slot.action)
        slot.age += 1
        slot.is_playing = bool(step(state, batch.tables, slot.action)) and slot.age != max_steps
        if not slot.is_playing:
            out = batch.measures[slot.genome, slot.episode, :measures]
            measure_side(state, batch.tables, side, out)
        return bool(slot.is_playing)

    return DuelStep(begin, move)
