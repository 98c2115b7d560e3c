"""A game and the way that a genome plays it."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from evo.nets.layout import FeedForward
from games.contract import Agent, Array, Game, Observer, Record, copy_record
from games.errors import InputError
from games.kernel import call, link

_EPISODES_AT_ONCE = 6
AGENT_ROWS = 32


@dataclasses.dataclass(frozen=True)
class Player:
    """Plays genomes. With a net they are its weights; without, the agent's constants."""

    game: Game
    observer: Observer | None = None
    net: FeedForward | None = None
    agent: Agent | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Player, (self.game, self.observer, self.net, self.agent)  # Leave the tables here.

    @property
    def genes(self) -> int:
        """The length of a genome."""
        return self.net.genes if self.net else self.agent.genes if self.agent else 0

    @functools.cached_property
    def tables(self) -> Record:
        return self.game.tables()

    @functools.cached_property
    def spare_memories(self) -> list[Record]:
        """The agent's memories that are not in use. One can be costly to build, so it is kept."""
        return []

    @functools.cached_property
    def _playing(self) -> dict[int, Record]:
        return {}

    @property
    def caveats(self) -> list[str]:
        """What a reader of its score must know."""
        parts = {"observer": self.observer, "agent": self.agent}
        return [
            f"{k}={part.name}: {part.caveat}" for k, part in parts.items() if part and part.caveat
        ]

    def steps_under_way(self) -> int:
        """Return the steps so far of the episodes that an agent is playing in this process."""
        out, total = np.zeros(self.game.measures), 0
        for state in list(self._playing.values()):
            call(self.game.measure, copy_record(state), self.tables, out)
            total += int(out[self.game.stats.index("steps")])
        return total

    def play(self, genomes: Array, seeds: Array) -> Array:
        """Play each genome (genomes, genes) on each seed. Return (genomes, seeds, stats).

        Safe to call from several threads at once.
        """
        if genomes.ndim != 2 or genomes.shape[1] != self.genes:
            raise InputError(f"Expected genomes of shape (any, {self.genes}), got {genomes.shape}.")
        stats = np.zeros((len(genomes), len(seeds), self.game.measures))
        work = (_read_only(genomes, np.float32), _read_only(seeds, np.uint32), stats)
        if self.agent is not None:
            self._play_agent(self.agent, *work)
        elif self.observer is not None and self.net is not None:
            self._play_net(self.observer, self.net, *work)
        else:
            raise ValueError("A player needs an agent, or an observer and a net.")
        return stats

    def params(self, genomes: Array) -> Array:
        """Return the agent's constants for genomes (..., genes). A net's genome leaves them be."""
        count = self.agent.genes if self.agent else 0
        changes = np.zeros((*genomes.shape[:-1], count)) if self.net else genomes
        return self.agent.params(changes) if self.agent else changes

    def prepare(self) -> None:
        """Compile now, or load from the cache, so that the first real call is quick."""
        self.play(np.zeros((0, self.genes)), np.zeros(0))

    def _play_net(self, observer: Observer, net: FeedForward, *work: Array) -> None:
        from evo.nets.packed import allocate
        from evo.play.rollout import net_rollout

        game, count = self.game, _EPISODES_AT_ONCE
        rollout = link(
            net_rollout,
            *(game.reset, game.step, game.legal, game.measure),
            *(observer.observe, observer.allowed, observer.allowed is not None),
            *(len(game.actions), observer.rows, net.carried),
        )
        rollout(
            *work,
            self.tables,
            observer.new_memory(),
            allocate(net, count * observer.rows),
            game.new_states(count),
            np.arange(count, dtype=np.uint32),
            np.zeros(count, np.uint32),
            np.zeros(count, np.int64),
            np.zeros((count, net.carried), np.float32),
        )

    def _play_agent(self, agent: Agent, genomes: Array, *work: Array) -> None:
        from evo.nets.packed import allocate
        from evo.play.rollout import agent_rollout

        game = self.game
        rollout = link(
            agent_rollout,
            *(game.reset, game.step, game.legal, game.measure),
            *(agent.decide, agent.start_genome, agent.start_episode, self.net is not None),
        )
        net = allocate(self.net, AGENT_ROWS) if self.net else None
        params, values = self.params(genomes), np.zeros(len(game.actions))
        with self._workspace(agent) as (memory, state):
            rollout(genomes, *work, self.tables, memory, net, params, state, values)

    @contextlib.contextmanager
    def _workspace(self, agent: Agent) -> Iterator[tuple[Record, Record]]:
        """Lend a memory, and a state that `steps_under_way` can see."""
        try:
            memory = self.spare_memories.pop()
        except IndexError:
            memory = agent.new_memory()
        state = self.game.new_states(1)[0]
        call(self.game.reset, state, self.tables, 0)
        playing = self._playing
        playing[id(state)] = state
        try:
            yield memory, state
        finally:
            del playing[id(state)]
        self.spare_memories.append(memory)


def _read_only(values: Array, dtype: type) -> Array:
    """Return the one array type that the loops are compiled for. Ray's arrays are read-only."""
    view: Array = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view
