"""The loop for a player with plain Python in it. It plays one episode at a time."""

import itertools
from collections.abc import Callable
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from evo.nets.packed import PackedNet, carry_over, pack, weigh
from evo.play.choice import best_action
from games.contract import MAX_ACTIONS, Array, Record
from games.kernel import kernel

if TYPE_CHECKING:
    from evo.play.player import Player

_BLIND = -2


def play_plain(
    player: "Player", genomes: Array, seeds: Array, stats: Array, memory: Record, state: Record
) -> None:
    """Fill `stats` (genomes, seeds, measures)."""
    game, agent, tables, net = player.game, player.agent, player.tables, player.new_net()
    carried = player.net.carried if player.net else 0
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
                player.rows_in(net)[:, : net.sizes[0] - carried] = np.nan
            for _ in itertools.islice(itertools.count(), game.max_steps):
                alive = step(state, tables, choose())
                if alive is not True and not _goes_on(alive):
                    break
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
        return _checked(best_action(values, len(values), _mask(game.legal(state, tables))))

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
            _checked(think(*net, len(rows), carried, values, 1))
            return values.copy()
        mask = allowed(state, tables, memory) if allowed else legal(state, tables)
        return _checked(think(*net, len(rows), carried, values, _mask(mask)))

    return choose


def _goes_on(alive: Any) -> bool:
    if not isinstance(alive, np.bool_ | Integral):
        raise TypeError(f"`step` returned {alive!r}. It must return whether the game goes on.")
    return bool(alive)


def _mask(mask: Any) -> int:
    if type(mask) is not int and not isinstance(mask, Integral):
        raise TypeError(f"`legal` gave {mask!r}. It must give a number, with bit i for action i.")
    return int(mask)


def _checked(action: int) -> int:
    if action == _BLIND:
        raise ValueError("`observe` must write a finite number into `rows` for each feature.")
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
    for row in range(rows):
        for index in range(sizes[0] - carried):
            if not np.isfinite(inputs[row, index]):
                return _BLIND
    weigh(net, rows, values)
    action = best_action(values, min(len(values), MAX_ACTIONS), mask)
    carry_over(net, rows, carried, action)
    return action
