"""The compiled loop for an observer and a small net: eight genomes play side by side."""

from typing import TYPE_CHECKING, Any

import numpy as np

from evo.nets.activation import RELU, number_of, squash
from evo.nets.lanes import LANES, allocate_lanes, lane_of, multiply_lanes, shape_of
from evo.play.choice import best_action
from games.contract import Array, Record, new_records
from games.kernel import Function, link

if TYPE_CHECKING:
    from evo.play.player import Player


_LANE = [(name, np.int64) for name in ("is_playing", "genome", "episode", "age", "mask", "action")]


def play_lanes(player: "Player", genomes: Array, seeds: Array, stats: Array) -> None:
    """Fill `stats` (genomes, seeds, measures)."""
    game, observer, net = player.game, player.observer, player.net
    assert observer is not None and net is not None
    shape = (shape_of(net), net.sizes, number_of(net))
    rollout = link(_lane_rollout, *player.rules, *player.sight, *shape)
    rollout(
        *(genomes, seeds, stats, player.tables, observer.new_memory()),
        *allocate_lanes(net, observer.rows),
        *(game.new_states(LANES), new_records(_LANE, LANES), np.zeros(len(game.actions))),
    )


def _lane_rollout(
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
    shape: str,
    sizes: tuple[int, ...],
    activation: int,
) -> Function:
    """Each lane plays an episode with its own genome, and then takes the next that waits."""
    features, last = sizes[0] - carried, len(sizes) - 1

    def rollout(
        genomes: Array,
        seeds: Array,
        stats: Array,
        tables: Record,
        memory: Record,
        weights: Array,
        layers: Array,
        states: Any,
        lanes: Any,
        values: Array,
    ) -> None:
        started = playing = 0
        while playing or started < len(genomes) * len(seeds):
            for number in range(LANES):
                lane, state = lanes[number], states[number]
                if not lane.is_playing:
                    if started == len(genomes) * len(seeds):
                        continue
                    lane.genome, lane.episode = divmod(started, len(seeds))
                    for gene, weight in enumerate(genomes[lane.genome]):
                        weights[gene, number] = weight
                    layers[:, 0, features:, number] = 0
                    reset(state, tables, int(np.int64(seeds[lane.episode])))
                    lane.is_playing, lane.age = True, 0
                    started += 1
                    playing += 1
                mask = allowed(state, tables, memory) if narrowed else legal(state, tables)
                lane.mask = mask
                if carried or continuous or mask & (mask - 1):  # With one move, why look?
                    observe(state, tables, memory, lane_of(layers, 0, number))

            for row in range(rows):
                for layer in range(last):
                    target = layers[row, layer + 1]
                    multiply_lanes(shape, layer, weights, layers[row, layer], target)
                    if activation != RELU and layer + 1 < last:
                        squash(target, sizes[layer + 1], LANES, activation)

            for number in range(LANES):
                results = lane_of(layers, last, number)
                outputs = results[0] if rows == 1 else results[:, 0]
                lanes[number].action = best_action(outputs, actions, lanes[number].mask)

            for number in range(LANES):
                lane, state = lanes[number], states[number]
                if not lane.is_playing:
                    continue
                action = lane.action
                for row in range(rows):
                    for index in range(carried):
                        kept = layers[action % rows, 1, index, number]
                        layers[row, 0, features + index, number] = kept
                if continuous:
                    for index in range(actions):
                        values[index] = layers[0, last, index, number]
                    alive = step(state, tables, values)
                else:
                    alive = step(state, tables, action)
                if max_steps:
                    lane.age += 1
                    alive = alive and lane.age < max_steps
                if not alive:
                    measure(state, tables, stats[lane.genome, lane.episode])
                    lane.is_playing = False
                    playing -= 1

    return rollout
