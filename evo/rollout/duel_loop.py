"""The compiled loop for a game of two players. It plays one episode at a time."""

from typing import NamedTuple

import numpy as np

from evo.algorithms.recipes.breeding import build
from evo.policies.base import Player, PolicyState
from evo.rollout.compiled_step import Batch, new_slots
from evo.rollout.duel import (
    Rivals,
    new_noise,
    rivals_of,
)
from evo.rollout.duel_step import duel_step
from evo.rollout.queue import Queue, claim, claim_size
from games.core.contract import Array, Record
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
    begin, move = duel_step(player, rivals.player)
    load, load_rival = player.functions.load, rivals.player.functions.load

    @link
    def play(
        batch: Batch,
        queue: Queue,
        policy_state: PolicyState,
        state: Record,
        slot: Record,
        noise: Record,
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
                slot.genome, slot.episode = genome, episode
                begin(batch, state, slot, policy_state, other, noise)
                goes_on = True
                while goes_on:
                    goes_on = move(batch, state, slot, policy_state, other, noise)

    params = Batch.of(rivals.player, rivals.genomes, batch.seeds, batch.measures).params
    genomes = np.array(rivals.genomes, np.float32)
    others = _Others(genomes, params, rivals.pairing, rivals.player.new_state())
    slot, genes = new_slots(player, 1)[0], np.zeros(player.genes, np.float32)
    play(batch, queue, policy_state, state, slot, new_noise(player.game), genes, others)
