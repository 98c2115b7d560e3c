"""The compiled loop for a game of two players. It plays one episode at a time."""

from typing import NamedTuple

import numpy as np

from evo.algorithms.recipes.breeding import build
from evo.policies.base import Player, PolicyState
from evo.rollout.compiled_step import Batch, checked_step, compiled_step, new_slots
from evo.rollout.duel import (
    Rivals,
    is_noisy,
    new_noise,
    random_move,
    rival_seed,
    rivals_of,
    seed_noise,
    side_of,
)
from evo.rollout.queue import Queue, claim, claim_size
from games.core.contract import Array, Record
from games.core.moves import move_finder
from games.core.two_players import TwoPlayerGame
from games.jit.kernel import link


class _Others(NamedTuple):
    """`Rivals`, as the kernel takes them."""

    genomes: Array
    params: Array
    pairing: Array
    policy_state: PolicyState


def play_duels(
    player: Player, batch: Batch, queue: Queue, policy_state: PolicyState, state: Record
) -> None:
    """Play episodes until none waits, in a pass through the queue for each kind of opponent."""
    for number, rivals in enumerate(rivals_of(player, batch.seeds)):
        own_pass = queue._replace(counters=queue.counters[number:])
        _play_against(rivals, player, batch, own_pass, policy_state, state)


def _play_against(
    rivals: Rivals,
    player: Player,
    batch: Batch,
    queue: Queue,
    policy_state: PolicyState,
    state: Record,
) -> None:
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
        queue: Queue,
        policy_state: PolicyState,
        state: Record,
        slot: Record,
        rng: Record,
        genes: Array,
        others: _Others,
    ) -> None:
        other, pairing = others.policy_state, others.pairing
        size = claim_size(queue, 1, 1)
        loaded = rival = -1
        while True:
            genome, first, stop = claim(queue, size)
            if first == stop:
                return
            for episode in range(first, stop):
                if pairing[episode] < 0:
                    continue
                if genome != loaded:
                    build(queue.genomes, genome, genes)
                    load(policy_state, genes, batch.params[genome])
                    loaded = genome
                if pairing[episode] != rival:
                    rival = pairing[episode]
                    load_rival(other, others.genomes[rival], others.params[rival])
                seed = int(np.int64(batch.seeds[episode]))
                begin(batch, state, slot, genome, episode)
                start(policy_state, seed)
                start_rival(other, rival_seed(seed))
                seed_noise(rng, seed)
                play_on(batch, policy_state, other, state, slot, rng)

    params = Batch.of(rivals.player, rivals.genomes, batch.seeds, batch.measures).params
    genomes = np.array(rivals.genomes, np.float32)
    others = _Others(genomes, params, rivals.pairing, rivals.player.new_state())
    slot, genes = new_slots(player, 1)[0], np.zeros(player.genes, np.float32)
    play(batch, queue, policy_state, state, slot, new_noise(game), genes, others)
