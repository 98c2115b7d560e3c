"""The compiled loop for an observer and a large net: one genome plays several episodes at once."""

from typing import TYPE_CHECKING, Any

import numpy as np

from evo.nets.packed import PackedNet, allocate, pack
from evo.play.choice import best_action
from games.contract import Array, Record
from games.kernel import Function, link

if TYPE_CHECKING:
    from evo.play.player import Player


_SLOTS = 6


def play_rows(player: "Player", genomes: Array, seeds: Array, stats: Array) -> None:
    """Fill `stats` (genomes, seeds, measures)."""
    game, observer, net = player.game, player.observer, player.net
    assert observer is not None and net is not None
    link(_row_rollout, *player.rules, *player.sight)(
        *(genomes, seeds, stats, player.tables, observer.new_memory()),
        *(allocate(net, _SLOTS * observer.rows), game.new_states(_SLOTS)),
        *(np.arange(_SLOTS, dtype=np.uint32), *np.zeros((3, _SLOTS), np.int64)),
        *(np.zeros((_SLOTS, net.carried), np.float32), np.zeros(len(game.actions))),
    )


def _row_rollout(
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
    """Episodes share each load of a weight. `slots[:live]` lists the slots that they are in."""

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
                    if carried or continuous or mask & (mask - 1):  # With one move, why look?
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
