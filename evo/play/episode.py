"""One episode, stepped from Python: for animations and viewing."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from evo.play.player import AGENT_ROWS, Player
from games.contract import Agent, Array, Record, copy_record
from games.drawing import Frame
from games.errors import InputError
from games.kernel import call, link
from games.replay import opening, replay

Function = Callable[..., Any]
_ONLY_THINK = np.array([-1])


class Episode:
    """Plays the same moves as the rollouts, one at a time."""

    def __init__(self, player: Player, genome: Array, seed: int) -> None:
        from evo.nets.packed import allocate, pack

        self.player, agent, observer = player, player.agent, player.observer
        self._net: Any = None
        if player.net is not None:
            player.net.layers(genome)  # Checks its length.
            self._net = allocate(player.net, max(observer.rows if observer else 0, AGENT_ROWS))
            call(pack, self._net, np.array(genome, np.float32))
        self._params = player.params(genome)
        self._sight = observer.new_memory() if observer else None
        self._memory = agent.new_memory() if agent else self._sight
        if agent:
            call(agent.start_genome, self._memory)
        self.restart(seed)

    def restart(self, seed: int) -> None:
        """Begin another episode. An agent keeps what it has worked out from its genome."""
        game, agent, net = self.player.game, self.player.agent, self.player.net
        self.state, self.alive = opening(game, self.player.tables, seed), True
        self._values: Array | None = None
        # What a recurrent net carries now, and then what it would carry after each action.
        self._carry = np.zeros((1 + len(game.actions), net.carried if net else 0), np.float32)
        if agent:
            call(agent.start_episode, self._memory, seed)

    def legal(self) -> list[int]:
        """Return the actions that can be played now."""
        mask = call(self.player.game.legal, self.state, self.player.tables) if self.alive else 0
        return self._actions(mask)

    def inputs(self) -> Array:
        """Return what the net sees now: (rows, inputs)."""
        observer, net = self.player.observer, self.player.net
        if observer is None or net is None or not hasattr(observer, "observe"):
            raise InputError("This agent has no observer that feeds a net directly.")
        rows = np.zeros((observer.rows, net.sizes[0]), np.float32)
        call(observer.observe, self.state, self.player.tables, self._sight, rows)
        rows[:, net.inputs :] = self._carry[0]
        return rows

    def values(self) -> Array:
        """Return the agent's value for each action. One that it would never choose has NaN."""
        if self._values is None:
            values = np.zeros(len(self.player.game.actions))
            choices = self._actions(self._think(_ONLY_THINK, values) if self.alive else 0)
            self._values = np.full(len(values), np.nan)
            self._values[choices] = np.where(np.isnan(values), -np.inf, values)[choices]
        return self._values

    def choice(self) -> int:
        """Return the action that the agent would play."""
        return int(np.flatnonzero(self.values() == np.nanmax(self.values()))[0])

    def step(self, action: int) -> bool:
        """Play an action. Return whether the game goes on."""
        if action not in self.legal():
            raise InputError(f"Action {action} is not legal here. Legal: {self.legal()}.")
        if self._remembers:
            self.values()
            self._carry[0] = self._carry[1 + action]
        _, self.alive = replay(self.player.game, self.player.tables, self.state, [action])
        self._values = None
        return self.alive

    def follow(self, moves: Sequence[int]) -> None:
        """Play many actions at compiled speed, and leave the agent as single steps would."""
        if len(moves) == 0:
            return
        self.step(moves[0])  # The agent may have thought about this one already.
        after, rest = copy_record(self.state), moves[1:]
        game, tables = self.player.game, self.player.tables
        played, alive = replay(game, tables, after, rest) if self.alive else (0, False)
        if played < len(rest):
            raise InputError(f"Move {played + 2:,} of {len(moves):,} is not legal.")
        if self._remembers:
            self._think(np.array(rest, np.int64), np.zeros(len(game.actions)))
        self.state, self.alive = after, alive

    def stats(self) -> dict[str, float]:
        """Return the episode's stats so far."""
        game = self.player.game
        out = np.zeros(game.measures)
        call(game.measure, self.state, self.player.tables, out)
        return dict(zip(game.stats, out.tolist(), strict=False))

    def frame(self) -> Frame:
        """Draw the position."""
        game = self.player.game
        if game.draw is None:
            raise InputError(f"game={game.name} has no drawing.")
        return game.draw(self.state, self.player.tables)

    def copy(self) -> Self:
        """Return a branch that can be played on without changing this one."""
        branch = copy.copy(self)
        branch.state, branch._memory = copy_record(self.state), copy_record(self._memory)
        branch._carry = self._carry.copy()
        return branch

    @property
    def _remembers(self) -> bool:
        """Whether its values depend on the way to a position, and not only on the position."""
        agent = self.player.agent
        return agent.start_episode is not Agent.start_episode if agent else self._carry.size > 0

    def _think(self, moves: Array, values: Array) -> int:
        game, agent, observer = self.player.game, self.player.agent, self.player.observer
        if agent or observer is None:
            mind: tuple[Any, ...] = (agent and agent.decide, None, game.legal, 0, False)
        else:
            choices = observer.allowed or game.legal
            mind = (None, observer.observe, choices, observer.rows, observer.allowed is not None)
        plays = self._remembers  # Compiling the rules in takes long, and few agents need it.
        think = link(_thinker, game.step if plays else None, plays, *mind, agent is not None)
        work = (self._net, self._params, self._memory, values, self._carry)
        return int(think(moves, self.state, self.player.tables, *work))

    def _actions(self, mask: int) -> list[int]:
        return [action for action in range(len(self.player.game.actions)) if mask >> action & 1]


def _thinker(
    step: Function,
    plays: bool,
    decide: Function,
    observe: Function,
    choices: Function,
    rows: int,
    narrowed: bool,
    has_agent: bool,
) -> Function:
    """Build the loop that values each position and then plays the given move, unless that is −1."""

    def think(
        moves: Array,
        state: Record,
        tables: Record,
        net: Any,
        params: Array,
        memory: Record,
        values: Array,
        carry: Array,
    ) -> int:
        mask, carried = 0, carry.shape[1]
        for move in moves:
            if has_agent:
                decide(state, tables, net, params, memory, values)
            else:
                observe(state, tables, memory, net.inputs[:rows])
                for row in range(rows):
                    for index in range(carried):
                        net.inputs[row, net.sizes[0] - carried + index] = carry[0, index]
                net.forward(rows)
                for action in range(len(values)):
                    values[action] = net.outputs[action % rows, action // rows]
                    for index in range(carried):
                        carry[1 + action, index] = net.values[1, action % rows, index]
            mask = choices(state, tables, memory) if narrowed else choices(state, tables)
            if not plays:
                continue
            if move >= 0:
                for index in range(carried):
                    carry[0, index] = carry[1 + move, index]
                step(state, tables, move)
        return mask

    return think
