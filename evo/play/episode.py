"""One episode, stepped from Python: for animations and viewing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evo.play.player import Player
from games.contract import Agent, Array, Record, copy_record
from games.errors import InputError
from games.kernel import Function, link
from games.replay import opening, replay

_ONLY_THINK = np.array([-1])


class Episode:
    """Plays the same moves as the rollouts, one at a time."""

    def __init__(self, player: Player, genome: Array, seed: int) -> None:
        from evo.nets.packed import pack

        self.player, self._net = player, player.new_net()
        player.check_genomes(genome[None])
        if player.net is not None:
            pack(self._net, np.array(genome, np.float32))
        self._params, self._memory = player.params(genome), player.new_memory()
        self._sight = player.observer.new_memory() if player.observer else None
        if player.agent:
            player.agent.start_genome(self._memory)
        self.restart(seed)

    def restart(self, seed: int) -> None:
        """Begin another episode. An agent keeps what it has worked out from its genome."""
        self.state, self.alive = opening(self.player.game, self.player.tables, seed), True
        self._values: Array | None = None
        self._steps = 0
        if self.player.agent:
            self.player.agent.start_episode(self._memory, seed)
        else:
            self._net.inputs[:] = 0

    def legal(self) -> list[int]:
        """Return the actions that can be played now."""
        mask = self.player.game.legal(self.state, self.player.tables) if self.alive else 0
        return self._actions(mask)

    def inputs(self) -> Array:
        """Return what the net sees now: (rows, inputs)."""
        observer, net = self.player.observer, self.player.net
        if observer is None or net is None or not hasattr(observer, "observe"):
            raise InputError("This agent has no observer that feeds a net directly.")
        rows = self.player.rows_in(self._net)
        observer.observe(self.state, self.player.tables, self._sight, rows)
        return np.array(self._net.inputs[: observer.rows, : net.sizes[0]])

    def values(self) -> Array:
        """Return the agent's value for each action. One that it would never choose has NaN."""
        if self._values is None:
            values = np.zeros(len(self.player.game.actions))
            choices = self._actions(self._think(_ONLY_THINK, values) if self.alive else 0)
            self._values = np.full(len(values), np.nan)
            self._values[choices] = np.where(np.isnan(values), -np.inf, values)[choices]
        return self._values

    def choice(self) -> Any:
        """Return the action that the agent would play."""
        if self.player.game.continuous:
            return self.values()
        return int(np.flatnonzero(self.values() == np.nanmax(self.values()))[0])

    def step(self, action: Any) -> bool:
        """Play an action. Return whether the game goes on."""
        if not self.player.game.continuous and action not in self.legal():
            raise InputError(f"Action {action} is not legal here. Legal: {self.legal()}.")
        player = self.player
        if self._remembers:
            self.values()
        if player.net and player.net.carried and player.observer:
            from evo.nets.packed import carry_over

            row = int(action) if player.observer.per_move else 0
            carry_over(self._net, player.observer.rows, player.net.carried, row)
        _, self.alive = replay(player.game, player.tables, self.state, [action], self._steps)
        self._values, self._steps = None, self._steps + 1
        return self.alive

    def follow(self, moves: Sequence[int]) -> None:
        """Play many actions at compiled speed, and leave the agent as single steps would."""
        if len(moves) == 0:
            return
        self.step(moves[0])  # The agent may have thought about this one already.
        after, rest = copy_record(self.state), moves[1:]
        game, tables = self.player.game, self.player.tables
        played, alive = replay(game, tables, after, rest, self._steps) if self.alive else (0, False)
        if played < len(rest):
            raise InputError(f"Move {played + 2:,} of {len(moves):,} is not legal.")
        if self._remembers:
            self._think(np.array(rest, np.int64), np.zeros(len(game.actions)))
        self.state, self.alive, self._steps = after, alive, self._steps + played

    def stats(self) -> dict[str, float]:
        """Return the episode's stats so far."""
        game = self.player.game
        out = np.zeros(game.measures)
        game.measure(self.state, self.player.tables, out)
        return dict(zip(game.stats, out.tolist(), strict=False))

    @property
    def _remembers(self) -> bool:
        """Whether its values depend on the way to a position, and not only on the position."""
        agent, net = self.player.agent, self.player.net
        return (
            agent.start_episode is not Agent.start_episode if agent else bool(net and net.carried)
        )

    def _think(self, moves: Array, values: Array) -> int:
        game, agent, observer = self.player.game, self.player.agent, self.player.observer
        if agent or observer is None:
            mind: tuple[Any, ...] = (agent and agent.decide, None, game.legal, 0, False)
        else:
            choices = observer.allowed or game.legal
            carried = self.player.net.carried if self.player.net else 0
            mind = (None, observer.observe, choices, carried, observer.allowed is not None)
        plays = self._remembers and not game.continuous  # The rules are slow to compile in.
        think = link(_thinker, game.step if plays else None, plays, *mind, agent is not None)
        work = (self._net, self.player.rows_in(self._net), self._params, self._memory, values)
        return int(think(moves, self.state, self.player.tables, *work))

    def _actions(self, mask: int) -> list[int]:
        return [action for action in range(len(self.player.game.actions)) if mask >> action & 1]


def _thinker(
    step: Function,
    plays: bool,
    decide: Function,
    observe: Function,
    choices: Function,
    carried: int,
    narrowed: bool,
    has_agent: bool,
) -> Function:
    """Build the loop that values each position and then plays the given move, unless that is −1."""
    from evo.nets.packed import carry_over, weigh

    def think(
        moves: Array,
        state: Record,
        tables: Record,
        net: Any,
        rows: Array,
        params: Array,
        memory: Record,
        values: Array,
    ) -> int:
        mask = 0
        for move in moves:
            if has_agent:
                decide(state, tables, net, params, memory, values)
            else:
                observe(state, tables, memory, rows)
                weigh(net, len(rows), values)
            mask = choices(state, tables, memory) if narrowed else choices(state, tables)
            if not plays:
                continue
            if move >= 0:
                if not has_agent:
                    carry_over(net, len(rows), carried, move)
                step(state, tables, int(move))
        return mask

    return think
