"""The compiled loop for a game of two players. It plays one episode at a time."""

import numpy as np

from evo.policies.base import Head, Player
from evo.rollout.compiled_step import Batch, checked_step, compiled_step, new_seats
from evo.rollout.duel import (
    Rivals,
    is_noisy,
    new_dice,
    random_move,
    rival_seed,
    seed_dice,
    side_of,
)
from games.contract import Array, Record
from games.kernel import link
from games.moves import move_finder
from games.two_players import TwoPlayerGame


def play_duels(player: Player, batch: Batch, head: Head, state: Record, rivals: Rivals) -> None:
    """Play those episodes of a batch that are against these rivals."""
    game = player.game
    assert isinstance(game, TwoPlayerGame)
    begin, _, decide, _ = compiled_step(player)
    decide_rival = compiled_step(rivals.player).decide
    load, start, _, remember = player.mind
    load_rival, start_rival, _, remember_rival = rivals.player.mind
    step, mover, measure_side = checked_step(player), game.mover, game.measure_side
    find_legal = move_finder(game)
    max_steps = game.max_steps or 0

    @link
    def play_on(
        batch: Batch, head: Head, other: Head, state: Record, seat: Record, dice: Record
    ) -> None:
        side, goes_on = side_of(batch.seeds[seat.episode]), True
        while goes_on:
            is_ours = mover(state, batch.tables) == side
            if is_ours:
                decide(batch, state, seat, head)
            else:
                decide_rival(batch, state, seat, other)
            if is_noisy(dice):
                find_legal(state, batch.tables, None, seat.legal[:])
                seat.action = random_move(dice, seat.legal[:])
            if seat.action < 0:
                raise ValueError("No action is legal, but `step` has not ended the game.")
            if is_ours:
                remember(head, seat.action)
            else:
                remember_rival(other, seat.action)
            seat.age += 1
            goes_on = step(state, batch.tables, seat.action) and seat.age != max_steps
        measure_side(state, batch.tables, side, batch.measures[seat.genome, seat.episode])

    @link
    def play(
        batch: Batch,
        head: Head,
        state: Record,
        seat: Record,
        dice: Record,
        of_rivals: Batch,
        other: Head,
        pairing: Array,
    ) -> None:
        loaded = -1
        for genome in range(len(batch.genomes)):
            load(head, batch.genomes[genome], batch.params[genome])
            for episode in range(len(batch.seeds)):
                if pairing[episode] < 0:
                    continue
                if pairing[episode] != loaded:
                    loaded = pairing[episode]
                    load_rival(other, of_rivals.genomes[loaded], of_rivals.params[loaded])
                seed = int(np.int64(batch.seeds[episode]))
                begin(batch, state, seat, genome, episode)
                start(head, seed)
                start_rival(other, rival_seed(seed))
                seed_dice(dice, seed)
                play_on(batch, head, other, state, seat, dice)

    of_rivals = Batch.of(rivals.player, rivals.genomes, batch.seeds, batch.measures)
    seat, dice = new_seats(player, 1)[0], new_dice(game)
    play(batch, head, state, seat, dice, of_rivals, rivals.player.new_head(), rivals.pairing)
