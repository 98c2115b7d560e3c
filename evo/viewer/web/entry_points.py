"""The kernels that run in a browser: one for a game's rules, and one for a policy's functions.

Each is `dispatch(opcode, argument, ...)`, so one compilation serves all its uses. The callers are
`static/engine/rules.js` and `static/engine/policy.js`.
"""

from typing import Any, NamedTuple

import numpy as np

from evo.policies.base import Player, PolicyState
from evo.rollout.choice import best_action
from games.core.contract import Array, Game, Record
from games.core.moves import move_finder
from games.jit.kernel import Function, Kernel, link, trusted_kernel

RESET, STEP, FIND_LEGAL, MEASURE, COMPASS, MOVER = range(6)
"""The opcodes for the rules."""
LOAD, START, THINK, REMEMBER, LOOK = range(5)
"""The opcodes for a policy."""


class EntryPoint(NamedTuple):
    """A kernel `dispatch`, and by name all that it takes after the opcode and the argument."""

    dispatch: Function
    arguments: dict[str, Any]


def entry_point_of(owner: Game | Player) -> EntryPoint:
    """Return the entry point for a game's rules, or for a policy. Either must be all kernels."""
    return _rules(owner) if isinstance(owner, Game) else _policy(owner)


def _rules(game: Game) -> EntryPoint:
    reset, step, measure = game.reset, game.step, game.measure
    find_legal = move_finder(game)
    compass = game.compass if isinstance(game.compass, Kernel) else _no_compass
    mover = game.side_to_move

    @link
    def dispatch(
        opcode: int, argument: int, state: Record, tables: Record, legal: Array, measures: Array
    ) -> int:
        if opcode == RESET:
            reset(state, tables, argument)
        elif opcode == STEP:
            return 1 if step(state, tables, argument) else 0
        elif opcode == FIND_LEGAL:
            find_legal(state, tables, None, legal)
        elif opcode == MEASURE:
            measure(state, tables, measures)
        elif opcode == COMPASS:
            return int(np.int64(compass(state, tables, argument)))
        elif opcode == MOVER:
            return int(np.int64(mover(state, tables)))
        return 0

    arguments = {
        "state": game.new_states(1)[0],
        "tables": game.tables(),
        "legal": np.zeros(len(game.actions), bool),
        "measures": np.zeros(game.measures),
    }
    return EntryPoint(dispatch, arguments)


def _policy(player: Player) -> EntryPoint:
    load, start, think, remember = player.functions
    find_moves = player.find_moves
    actions = len(player.game.actions)
    look, sight_memory, seen = _sight(player)

    @link
    def dispatch(
        opcode: int,
        argument: int,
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
        if opcode == LOAD:
            load(policy_state, genome, params)
        elif opcode == START:
            start(policy_state, argument)
        elif opcode == THINK:
            think(state, tables, policy_state, values)
            find_moves(state, tables, policy_state.memory, allowed)
            return best_action(values, allowed, actions)
        elif opcode == REMEMBER:
            remember(policy_state, argument)
        elif opcode == LOOK:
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
    return EntryPoint(dispatch, arguments)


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
def _see_nothing(
    state: Record, tables: Record, policy_state: PolicyState, memory: Record, seen: Array
) -> None:
    pass
