"""One episode, stepped from Python: for animations, recording and viewing."""

import copy
from typing import Any, Self

import numpy as np

from evo.play.player import AGENT_ROWS, Player
from games.contract import Array, copy_record
from games.drawing import Frame
from games.errors import InputError
from games.kernel import call


class Episode:
    """Plays the same moves as the rollouts, one at a time."""

    def __init__(self, player: Player, genome: Array, seed: int) -> None:
        from evo.nets.packed import allocate, pack

        self.player, self.alive = player, True
        self.state = player.game.new_states(1)[0]
        call(player.game.reset, self.state, player.tables, seed)
        self._net: Any = None
        self._values: Array | None = None
        if player.net is not None:
            player.net.layers(genome)  # Checks its length.
            rows = player.observer.rows if player.observer else 0
            self._net = allocate(player.net, max(rows, AGENT_ROWS))
            call(pack, self._net, np.array(genome, np.float32))
            self._carry = np.zeros(player.net.carried, np.float32)
        if agent := player.agent:
            self._params = player.params(genome)
            self._memory = agent.new_memory()
            call(agent.start_genome, self._memory)
            call(agent.start_episode, self._memory, seed)
        elif player.observer:
            self._memory = player.observer.new_memory()

    def legal(self) -> list[int]:
        """Return the actions that can be played now."""
        mask = call(self.player.game.legal, self.state, self.player.tables) if self.alive else 0
        return self._actions(mask)

    def inputs(self) -> Array:
        """Return what the net sees now: (rows, inputs)."""
        observer, net = self.player.observer, self.player.net
        if observer is None or net is None or self.player.agent:
            raise InputError("This agent has no observer that feeds a net directly.")
        rows = np.zeros((observer.rows, net.sizes[0]), np.float32)
        call(observer.observe, self.state, self.player.tables, self._memory, rows)
        rows[:, net.inputs :] = self._carry
        return rows

    def values(self) -> Array:
        """Return the agent's value for each action. One that it would never choose has NaN."""
        if self._values is None:
            values, choices = self._decide() if self.player.agent else self._consult_net()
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
        net, observer = self.player.net, self.player.observer
        if net and observer and net.carried:
            self._consult_net()
            self._carry = self._net.values[1, action % observer.rows, : net.carried].copy()
        self.alive = bool(call(self.player.game.step, self.state, self.player.tables, action))
        self._values = None
        return self.alive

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
        return branch

    def _decide(self) -> tuple[Array, list[int]]:
        assert self.player.agent is not None
        values = np.zeros(len(self.player.game.actions))
        arguments = (self.state, self.player.tables, self._net, self._params, self._memory, values)
        call(self.player.agent.decide, *arguments)
        return values, self.legal()

    def _consult_net(self) -> tuple[Array, list[int]]:
        from evo.nets.packed import forward

        observer, net, rows = self.player.observer, self.player.net, self.inputs()
        assert observer is not None and net is not None
        self._net.inputs[: len(rows), : net.sizes[0]] = rows
        call(forward, self._net, len(rows))
        values = self._net.outputs[: len(rows), : net.outputs].flatten()
        if observer.allowed is None:
            return values, self.legal()
        mask = call(observer.allowed, self.state, self.player.tables, self._memory)
        return values, self._actions(mask)

    def _actions(self, mask: int) -> list[int]:
        return [action for action in range(len(self.player.game.actions)) if mask >> action & 1]
