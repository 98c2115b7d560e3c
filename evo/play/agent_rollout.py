"""The compiled loop for an agent's `decide`. It plays one episode at a time."""

from typing import TYPE_CHECKING

import numpy as np

from evo.nets.packed import PackedNet, pack
from evo.play.choice import best_action
from games.contract import Array, Record
from games.kernel import Function, link

if TYPE_CHECKING:
    from evo.play.player import Player


def play_agent(
    player: "Player", genomes: Array, seeds: Array, stats: Array, memory: Record, state: Record
) -> None:
    """Fill `stats` (genomes, seeds, measures)."""
    agent = player.agent
    assert agent is not None
    mind = (agent.decide, agent.start_genome, agent.start_episode, player.net is not None)
    link(_agent_rollout, *player.rules, *mind)(
        *(genomes, seeds, stats, player.tables, memory, player.new_net()),
        *(player.params(genomes), state, np.zeros(len(player.game.actions))),
    )


def _agent_rollout(
    reset: Function,
    step: Function,
    legal: Function,
    measure: Function,
    max_steps: int,
    continuous: bool,
    decide: Function,
    start_genome: Function,
    start_episode: Function,
    uses_net: bool,
) -> Function:
    def rollout(
        genomes: Array,
        seeds: Array,
        stats: Array,
        tables: Record,
        memory: Record,
        net: PackedNet,
        params: Array,
        state: Record,
        values: Array,
    ) -> None:
        for genome in range(len(genomes)):
            if uses_net:
                pack(net, genomes[genome])
            start_genome(memory)
            for episode in range(len(seeds)):
                seed = int(np.int64(seeds[episode]))
                reset(state, tables, seed)
                start_episode(memory, seed)
                alive, age = True, 0
                while alive and (age < max_steps or not max_steps):
                    decide(state, tables, net, params[genome], memory, values)
                    if continuous:
                        alive = step(state, tables, values)
                    else:
                        action = best_action(values, len(values), legal(state, tables))
                        alive = step(state, tables, action)
                    age += 1
                measure(state, tables, stats[genome, episode])

    return rollout
