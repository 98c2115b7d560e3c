"""The kernels that run in a browser: one for a game's rules, and one for a policy's functions.

Each takes an order, which says what to do, and a number that goes with it. So one compilation
serves all its uses. `static/engine/rules.js` and `static/engine/functions.js` give the orders.
"""

from typing import Any, NamedTuple

import numpy as np

from evo.policies.base import Player, PolicyState
from evo.rollout.choice import best_action
from games.core.contract import Array, Game, Record
from games.core.moves import move_finder
from games.jit.kernel import Function, Kernel, link, trusted_kernel

RESET, STEP, FIND_LEGAL, MEASURE, COMPASS, MOVER = range(6)
"""The orders for the rules."""
LOAD, START, THINK, REMEMBER, LOOK = range(5)
"""The orders for a policy."""


class Routine(NamedTuple):
    """A kernel `obey(order, number, *arguments)`, with those arguments by their names."""

    obey: Function
    arguments: dict[str, Any]


def routine_of(owner: Game | Player) -> Routine:
    """Return the routine for a game's rules, or for a policy. Either must be all kernels."""
    return _rules(owner) if isinstance(owner, Game) else _mind(owner)


def _rules(game: Game) -> Routine:
    reset, step, measure = game.reset, game.step, game.measure
    find_legal = move_finder(game)
    compass = game.compass if isinstance(game.compass, Kernel) else _no_compass
    mover = game.side_to_move if game.is_for_two else _no_mover

    @link
    def obey(
        order: int, number: int, state: Record, tables: Record, legal: Array, measures: Array
    ) -> int:
        if order == RESET:
            reset(state, tables, number)
        elif order == STEP:
            return 1 if step(state, tables, number) else 0
        elif order == FIND_LEGAL:
            find_legal(state, tables, None, legal)
        elif order == MEASURE:
            measure(state, tables, measures)
        elif order == COMPASS:
            return int(np.int64(compass(state, tables, number)))
        elif order == MOVER:
            return int(np.int64(mover(state, tables)))
        return 0

    arguments = {
        "state": game.new_states(1)[0],
        "tables": game.tables(),
        "legal": np.zeros(len(game.actions), bool),
        "measures": np.zeros(game.measures),
    }
    return Routine(obey, arguments)


def _mind(player: Player) -> Routine:
    load, start, think, remember = player.functions
    find_moves = player.find_moves
    actions = len(player.game.actions)
    look, sight_memory, seen = _sight(player)

    @link
    def obey(
        order: int,
        number: int,
        state: Record,
        tables: Record,
        policy_state: PolicyState,
        genome: Array,
        params: Array,
        values: Array,
        allowed: Array,
        sight_memory: Record,
        seen: Array,
    ) -> int:
        if order == LOAD:
            load(policy_state, genome, params)
        elif order == START:
            start(policy_state, number)
        elif order == THINK:
            think(state, tables, policy_state, values)
            find_moves(state, tables, policy_state.memory, allowed)
            return best_action(values, allowed, actions)
        elif order == REMEMBER:
            remember(policy_state, number)
        elif order == LOOK:
            look(state, tables, policy_state, sight_memory, seen)
        return 0

    genome = np.zeros(player.genes, np.float32)
    arguments = {
        "state": player.game.new_states(1)[0],
        "tables": player.tables,
        "policy_state": player.new_state(),
        "genome": genome,
        "params": np.array(player.params(genome), np.float64),
        "values": np.zeros(actions),
        "allowed": np.zeros(actions, bool),
        "sightMemory": sight_memory,
        "seen": seen,
    }
    return Routine(obey, arguments)


def _sight(player: Player) -> tuple[Function, Record, Array]:
    """Return the kernel that does what `Player.net_inputs` does, its memory, and its output."""
    if not player.shows_net:
        return _see_nothing, None, np.zeros((0, 0), np.float32)
    observer, net = player.sight()
    observe, features = observer.observe, net.inputs

    @link
    def look(state: Record, tables: Record, policy_state: Any, memory: Record, seen: Array) -> None:
        observe(state, tables, memory, policy_state.rows)
        for row in range(seen.shape[0]):
            for column in range(seen.shape[1]):
                is_feature = column < features
                seen[row, column] = (
                    policy_state.rows[row, column]
                    if is_feature
                    else policy_state.net.inputs[0, column]
                )

    seen = np.zeros((observer.rows, features + net.carried), np.float32)
    return look, observer.new_memory(), seen


@trusted_kernel
def _no_compass(state: Record, tables: Record, action: int) -> int:
    return action


@trusted_kernel
def _no_mover(state: Record, tables: Record) -> int:
    return -1


@trusted_kernel
def _see_nothing(
    state: Record, tables: Record, policy_state: PolicyState, memory: Record, seen: Array
) -> None:
    pass
