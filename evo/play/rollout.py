"""The two loops that play episodes. Each is built around a game's functions by `link`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evo.nets.packed import PackedNet, pack
from games.contract import Array, Record, best_action

Function = Callable[..., Any]


def net_rollout(
    reset: Function,
    step: Function,
    legal: Function,
    measure: Function,
    max_steps: int,
    continuous: bool,
    observe: Function,
    allowed: Function,
    narrowed: bool,
    actions: int,
    rows: int,
    carried: int,
) -> Function:
    """Build the loop for an observer and a net.

    It steps several episodes of one genome together, which hides the latency of the net's sums.
    Each runs in a slot, and `slots[:live]` lists those in use.
    """

    def rollout(
        genomes: Array,
        seeds: Array,
        stats: Array,
        tables: Record,
        memory: Record,
        net: PackedNet,
        states: Any,
        slots: Array,
        episodes: Array,
        ages: Array,
        masks: Array,
        carry: Array,
        values: Array,
    ) -> None:
        features = net.sizes[0] - carried
        for genome in range(len(genomes)):
            pack(net, genomes[genome])
            started = live = 0
            while live > 0 or started < len(seeds):
                while live < len(slots) and started < len(seeds):
                    slot = slots[live]
                    reset(states[slot], tables, int(np.int64(seeds[started])))
                    episodes[slot], ages[slot] = started, 0
                    carry[slot, :] = 0
                    started += 1
                    live += 1

                for lane in range(live):
                    slot, first = slots[lane], lane * rows
                    state = states[slot]
                    mask = allowed(state, tables, memory) if narrowed else legal(state, tables)
                    masks[lane] = mask
                    if (
                        carried or continuous or mask & (mask - 1)
                    ):  # With one move to choose, why look?
                        observe(state, tables, memory, net.inputs[first : first + rows])
                    for row in range(first, first + rows):
                        for index in range(carried):
                            net.inputs[row, features + index] = carry[slot, index]
                net.forward(live * rows)

                for lane in range(live - 1, -1, -1):
                    slot, first = slots[lane], lane * rows
                    state, mask = states[slot], masks[lane]
                    if rows == 1:
                        action = best_action(net.outputs[first], actions, mask)
                    else:
                        action = best_action(net.outputs[first:, 0], actions, mask)
                    for index in range(carried):
                        carry[slot, index] = net.values[1, first + action % rows, index]
                    if continuous:
                        for index in range(actions):
                            values[index] = net.outputs[first, index]
                        alive = step(state, tables, values)
                    else:
                        alive = step(state, tables, action)
                    if max_steps:
                        ages[slot] += 1
                        alive = alive and ages[slot] < max_steps
                    if not alive:
                        measure(state, tables, stats[genome, episodes[slot]])
                        live -= 1
                        slots[lane], slots[live] = slots[live], slot

    return rollout


def agent_rollout(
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
    """Build the loop for any agent's `decide`. It plays one episode at a time."""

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
