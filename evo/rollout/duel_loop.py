"""The compiled loop for a game of two players. It plays one episode at a time."""

import numpy as np

from evo.policies.base import Player, PolicyState
from evo.rollout.compiled_step import Batch, checked_step, compiled_step, new_slots
from evo.rollout.duel import (
    Rivals,
    is_noisy,
    new_noise,
    random_move,
    rival_seed,
    seed_noise,
    side_of,
)
from games.core.contract import Array, Record
from games.core.moves import move_finder
from games.core.two_players import TwoPlayerGame
from games.jit.kernel import link


def play_duels(
    player: Player, batch: Batch, policy_state: PolicyState, state: Record, rivals: Rivals
) -> None:
    """Play those episodes of a batch that are against these rivals."""
    game = player.game
    assert isinstance(game, TwoPlayerGame)
    begin, _, decide, _ = compiled_step(player)
    decide_rival = compiled_step(rivals.player).decide
    load, start, _, remember = player.functions
    load_rival, start_rival, _, remember_rival = rivals.player.functions
    step, mover, measure_side = checked_step(player), game.mover, game.measure_side
    find_legal = move_finder(game)
    max_steps = game.max_steps or 0

    @link
    def play_on(
        batch: Batch,
        policy_state: PolicyState,
        other: PolicyState,
        state: Record,
        slot: Record,
        rng: Record,
    ) -> None:
        side, goes_on = side_of(batch.seeds[slot.episode]), True
        while goes_on:
            is_ours = mover(state, batch.tables) == side
            if is_ours:
                decide(batch, state, slot, policy_state)
            else:
                decide_rival(batch, state, slot, other)
            if is_noisy(rng):
                find_legal(state, batch.tables, None, slot.legal[:])
                slot.action = random_move(rng, slot.legal[:])
            if slot.action < 0:
                raise ValueError("No action is legal, but `step` has not ended the game.")
            if is_ours:
                remember(policy_state, slot.action)
            else:
                remember_rival(other, slot.action)
            slot.age += 1
            goes_on = step(state, batch.tables, slot.action) and slot.age != max_steps
        measure_side(state, batch.tables, side, batch.measures[slot.genome, slot.episode])

    @link
    def play(
        batch: Batch,
        policy_state: PolicyState,
        state: Record,
        slot: Record,
        rng: Record,
        of_rivals: Batch,
        other: PolicyState,
        pairing: Array,
    ) -> None:
        loaded = -1
        for genome in range(len(batch.genomes)):
            load(policy_state, batch.genomes[genome], batch.params[genome])
            for episode in range(len(batch.seeds)):
                if pairing[episode] < 0:
                    continue
                if pairing[episode] != loaded:
                    loaded = pairing[episode]
                    load_rival(other, of_rivals.genomes[loaded], of_rivals.params[loaded])
                seed = int(np.int64(batch.seeds[episode]))
                begin(batch, state, slot, genome, episode)
                start(policy_state, seed)
                start_rival(other, rival_seed(seed))
                seed_noise(rng, seed)
                play_on(batch, policy_state, other, state, slot, rng)

    of_rivals = Batch.of(rivals.player, rivals.genomes, batch.seeds, batch.measures)
    slot, rng = new_slots(player, 1)[0], new_noise(game)
    play(
        batch, policy_state, state, slot, rng, of_rivals, rivals.player.new_state(), rivals.pairing
    )
