"""The loop for a player with plain Python in it. It plays one episode at a time."""

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from evo.nets.packed import PackedNet, carry_over, pack, weigh
from games.contract import Array, Record, best_action
from games.kernel import kernel

if TYPE_CHECKING:
    from evo.play.player import Player


def play_plain(
    player: "Player", genomes: Array, seeds: Array, stats: Array, memory: Record, state: Record
) -> None:
    """Fill `stats` (genomes, seeds, measures)."""
    game, agent, tables, net = player.game, player.agent, player.tables, player.new_net()
    for genome, results in zip(genomes, stats, strict=True):
        if net is not None:
            pack(net, genome)
        if agent:
            agent.start_genome(memory)
        mind = _agent_mind if agent else _net_mind
        choose, step = mind(player, genome, net, memory, state), game.step
        for seed, out in zip(seeds.tolist(), results, strict=True):
            game.reset(state, tables, seed)
            if agent:
                agent.start_episode(memory, seed)
            else:
                net.inputs[:] = 0
            for _ in itertools.islice(itertools.count(), game.max_steps):
                if not (alive := step(state, tables, choose())):
                    break
            if alive is None:
                raise TypeError("`step` returned None. It must return whether the game goes on.")
            game.measure(state, tables, out)


def _agent_mind(
    player: "Player", genome: Array, net: Any, memory: Record, state: Record
) -> Callable[[], Any]:
    game, agent, tables = player.game, player.agent, player.tables
    assert agent is not None
    params, values = player.params(genome), np.zeros(len(game.actions))

    def choose() -> Any:
        agent.decide(state, tables, net, params, memory, values)
        if game.continuous:
            return values.copy()
        return _checked(best_action(values, len(values), game.legal(state, tables)))

    return choose


def _net_mind(
    player: "Player", genome: Array, net: Any, memory: Record, state: Record
) -> Callable[[], Any]:
    game, observer, tables = player.game, player.observer, player.tables
    assert observer is not None and player.net is not None
    think: Callable[..., int] = _think
    observe, allowed, legal = observer.observe, observer.allowed, game.legal
    rows, carried, values = player.rows_in(net), player.net.carried, np.zeros(len(game.actions))

    def choose() -> Any:
        observe(state, tables, memory, rows)
        if game.continuous:
            think(*net, len(rows), carried, values, 1)
            return values.copy()
        mask = allowed(state, tables, memory) if allowed else legal(state, tables)
        return _checked(think(*net, len(rows), carried, values, mask))

    return choose


def _checked(action: int) -> int:
    if action < 0:
        raise ValueError("No action is legal, but `step` has not ended the game.")
    return action


@kernel
def _think(
    sizes: Array,
    activation: int,
    weights: Array,
    layers: Array,
    inputs: Array,
    outputs: Array,
    rows: int,
    carried: int,
    values: Array,
    mask: int,
) -> int:
    """Numba takes a net's arrays from Python several times as fast as it takes the net."""
    net = PackedNet(sizes, activation, weights, layers, inputs, outputs)
    weigh(net, rows, values)
    action = best_action(values, min(len(values), 62), mask)
    carry_over(net, rows, carried, action)
    return action
